#include "host/replay/apply/page_digests.h"

#include <stdio.h>

#include "host/replay/engine/memory.h"

#define FIRST_BATCH 16

void page_digests_learn(struct replica *replica, const struct event_record *event, enum record_type type) {
    __typeof__(replica->pages) old = replica->pages;
    size_t next = 0;
    memset(&replica->pages, 0, sizeof replica->pages);
    VECTOR_RESERVE(&replica->pages, old.count);
    FOR_EACH_RECORD(record, event) {
        const struct page_digest *digest = (const void *)(record + 1);
        for (; record->type == type && (const void *)digest < (const void *)record_next(record); digest++) {
            uint64_t address = digest->address & ~PAGE_DIGEST_GONE;
            for (; next < old.count && old.items[next].digest.address <= address; next++) {
                if (old.items[next].digest.address < address) {
                    VECTOR_PUSH(&replica->pages, old.items[next]);
                }
            }
            if (!(digest->address & PAGE_DIGEST_GONE)) {
                VECTOR_PUSH(&replica->pages, (struct known_page){*digest, event->number});
            }
        }
    }
    for (; next < old.count; next++) {
        VECTOR_PUSH(&replica->pages, old.items[next]);
    }
    free(old.items);
}

static void suspect(struct suspects *suspects, size_t index) {
    size_t place = 0;
    while (place < suspects->count && suspects->indexes[place] != index) {
        place++;
    }
    suspects->count = min_u64(max_u64(suspects->count, place + 1), MAX_SUSPECTS);
    memmove(suspects->indexes + 1, suspects->indexes, min_u64(place, MAX_SUSPECTS - 1) * sizeof index);
    suspects->indexes[0] = index;
}

static enum verdict compare_batch(struct replica *replica, const size_t *indexes, size_t count,
                                  struct suspects *suspects) {
    struct engine *engine = &replica->common->engine;
    for (size_t item = 0; item < count; item++) {
        engine->channel->pages[item] = replica->pages.items[indexes[item]].digest.address;
    }
    engine->channel->arguments[0] = count;
    if (count > 0 && !engine_command(engine, &replica->process, COMMAND_HASH)) {
        return VERDICT_FAILED;
    }
    for (size_t item = 0; item < count; item++) {
        if ((int64_t)item >= engine->channel->result ||
            engine->channel->pages[item] != replica->pages.items[indexes[item]].digest.hash) {
            suspect(suspects, indexes[item]);
            return VERDICT_NO;
        }
    }
    return VERDICT_YES;
}

/* Batches grow, so that an early difference is found early. */
static enum verdict compare_all(struct replica *replica, uint64_t event, bool takes_fresh,
                                struct suspects *suspects) {
    static size_t indexes[HASH_BATCH];
    enum verdict verdict = VERDICT_YES;
    size_t next = 0;
    for (size_t limit = FIRST_BATCH; verdict == VERDICT_YES && next < replica->pages.count;
         limit = min_u64(4 * limit, HASH_BATCH)) {
        size_t count = 0;
        for (; count < limit && next < replica->pages.count; next++) {
            if ((replica->pages.items[next].event == event) == takes_fresh) {
                indexes[count++] = next;
            }
        }
        verdict = compare_batch(replica, indexes, count, suspects);
    }
    return verdict;
}

enum verdict page_digests_match(struct replica *replica, uint64_t event, struct suspects *suspects) {
    const struct suspects earlier = *suspects;
    enum verdict verdict = compare_batch(replica, earlier.indexes, earlier.count, suspects);
    verdict = verdict == VERDICT_YES ? compare_all(replica, event, true, suspects) : verdict;
    return verdict == VERDICT_YES ? compare_all(replica, event, false, suspects) : verdict;
}

bool page_digests_find_line(const struct replica *replica, size_t index, struct suspect_line *line) {
    const struct page_digest *digest = &replica->pages.items[index].digest;
    uint8_t page[PAGE_BYTES];
    if (memory_read(replica, digest->address, page, sizeof page) != sizeof page) {
        return false;
    }
    for (size_t number = 0; number < LINES_PER_PAGE; number++) {
        if (digest_line(page + number * LINE_BYTES) != digest->lines[number]) {
            *line = (struct suspect_line){digest->address + number * LINE_BYTES, digest->lines[number]};
            return true;
        }
    }
    return false;
}

const char *page_digests_describe(const struct replica *replica, size_t index) {
    static char text[96];
    struct suspect_line line = {.address = replica->pages.items[index].digest.address};
    uint64_t size = page_digests_find_line(replica, index, &line) ? LINE_BYTES : PAGE_BYTES;
    snprintf(text, sizeof text, "memory differs in the %lu bytes at %#lx", size, line.address);
    return text;
}
