#include "guest/recorder/memory/contents.h"

#include <sys/mman.h>

#include "guest/recorder/base/protection_keys.h"
#include "guest/recorder/memory/residency.h"
#include "guest/recorder/turns/events.h"

static void record_nonzero_pages(uint64_t start, uint64_t end) {
    uint64_t run = start;
    uint64_t page = start;
    for (; page < end && entry_probe(page); page += PAGE_BYTES) {
        if (bytes_are_zero(as_pointer(page), PAGE_BYTES)) {
            event_add_write(run, page - run);
            run = page + PAGE_BYTES;
        }
    }
    event_add_write(run, page - run);
}

static void record_contents(const struct mapping *part) {
    if (part->protection == PROT_NONE) {
        return; /* remapping_protect will */
    }
    if (part->kind == MAPPING_FILE) {
        event_add_write(part->start, part->end - part->start);
        return;
    }
    event_add_range(RECORD_DISCARD, part->start, part->end, 0);
    if ((part->flags & MAPPING_IS_SPARSE) && (part->flags & MAPPING_IS_SHARED) && residency_is_complete()) {
        residency_visit_cached(part->start, part->end, record_nonzero_pages);
    } else {
        record_nonzero_pages(part->start, part->end);
    }
}

void contents_record(const struct mapping *part) {
    uint32_t rights = keys_exchange(0);
    record_contents(part);
    keys_exchange(rights);
}

void contents_describe(const struct mapping *mapping) {
    struct map_record record = {.start = mapping->start,
                                .end = mapping->end,
                                .offset = mapping->kind == MAPPING_ANONYMOUS ? 0 : mapping->offset,
                                .id = mapping->id,
                                .kind = mapping->kind,
                                .protection = mapping->protection};
    EVENT_ADD(RECORD_MAP, &record);
}
