/* Divides what is gathered into stretches. The latest are kept, and so are those round code that runs for the
 * first time. */
#include "host/why/past/forgetting.h"
#include "host/why/past/gathering.h"

#include <unistd.h>

#define MOST_RECENT_BYTES GIB
#define RECENT_SHARE_OF_MEMORY 8

uint64_t stretches_budget(void) {
    return min_u64((uint64_t)sysconf(_SC_PHYS_PAGES) * PAGE_BYTES / RECENT_SHARE_OF_MEMORY,
                   MOST_RECENT_BYTES);
}

static void fill_filter(const struct past *past, struct stretch *stretch) {
    for (const union entry *entry = stretch->entries; entry < stretch->entries + stretch->count; entry++) {
        if (!entry_is_access(*entry) || !entry->access.writes) {
            continue;
        }
        const struct spot bytes = entry_bytes(past, *entry);
        if (bytes.size > FILTER_BITS * FILTER_LINE_BYTES) {
            memset(stretch->filter, 0xff, sizeof stretch->filter);
            return;
        }
        for (uint64_t line = bytes.address / FILTER_LINE_BYTES;
             line * FILTER_LINE_BYTES < bytes.address + bytes.size; line++) {
            stretch->filter[filter_bit(line) / 64] |= 1UL << filter_bit(line) % 64;
        }
    }
}

static bool is_wanted(const struct past *past, const struct stretch *stretch) {
    VECTOR_EACH(range, &past->wanted) {
        if (stretch->clock < range->end && stretch[1].clock > range->start) {
            return true;
        }
    }
    return false;
}

static void forget_oldest(struct gathering *gathering) {
    struct past *past = gathering->past;
    while (gathering->recent_bytes > gathering->budget &&
           gathering->oldest_recent + 2 < open_number(gathering)) {
        const size_t number = ++gathering->oldest_recent;
        const struct stretch *stretch = &past->has.stretches.items[number];
        const uint64_t bytes = stretch->count * sizeof(union entry);
        gathering->recent_bytes -= bytes;
        if ((stretch->is_pinned || stretch[1].is_pinned) && gathering->pinned_bytes < gathering->budget / 2) {
            gathering->pinned_bytes += bytes;
        } else if (!is_wanted(past, stretch)) {
            free(forget_stretch(past, number));
        }
    }
}

void stretches_close(struct gathering *gathering) {
    if (gathering->observed == NULL) {
        return;
    }
    struct past *past = gathering->past;
    struct stretch *stretch = &past->has.stretches.items[open_number(gathering)];
    stretch->entries = heap_copy(gathering->entries, gathering->count * sizeof(union entry));
    stretch->count = (uint32_t)gathering->count;
    stretch->is_pinned = gathering->has_new_code;
    fill_filter(past, stretch);
    gathering->thread->stack = activation_after(past, open_number(gathering));
    gathering->recent_bytes += gathering->count * sizeof(union entry);
    gathering->count = 0;
    gathering->has_new_code = false;
    gathering->observed = NULL;
    forget_oldest(gathering);
}

void stretches_open(struct walk *walk) {
    struct gathering *gathering = walk->context;
    struct past *past = gathering->past;
    const struct position *position = walk_position(walk);
    struct observed_thread *observed = position->thread;
    struct past_space *space = past_space(past, observed->stream);
    stretches_close(gathering);
    const uint64_t key = thread_key(observed->stream, observed->tid);
    struct gathered_thread *known = table_find_number(&past->has.threads, key);
    if (known == NULL) {
        known = pool_allocate(&past->has.pool, sizeof *known);
        *known = (struct gathered_thread){key, .stack = space->stack};
        space->stack = NULL;
        table_put_numbered(&past->has.threads, known);
    }
    gathering->observed = observed;
    gathering->thread = known;
    VECTOR_PUSH(&past->has.stretches, (struct stretch){.tid = observed->tid,
                                                       .stream = observed->stream,
                                                       .start = position->moment,
                                                       .next_event = position->next_event,
                                                       .clock = gathering->clock,
                                                       .stack = known->stack});
}
