#include "guest/recorder/memory/mappings.h"

#include "guest/recorder/base/arrays.h"
#include "guest/recorder/base/failure.h"
#include "guest/recorder/turns/events.h"

struct address_map mappings;

static struct array storage;

/* Half is kept spare, for the entries to slide in. */
void mappings_make_room(void) {
    if (!array_reserve(&storage, 2 * (mappings.count + ADDRESS_MAP_SLACK) * sizeof *mappings.entries)) {
        runtime_fail("it has more than 50 million mappings");
    }
    mappings.storage = storage.items;
    mappings.capacity = storage.allocated / sizeof *mappings.entries;
    mappings.entries = mappings.entries != NULL ? mappings.entries : mappings.storage + mappings.capacity / 2;
}

void mapping_describe(const struct mapping *mapping) {
    struct map_record record = {.start = mapping->start,
                                .end = mapping->end,
                                .offset = mapping->kind == MAPPING_ANONYMOUS ? 0 : mapping->offset,
                                .id = mapping->id,
                                .kind = mapping->kind,
                                .protection = mapping->protection};
    EVENT_ADD(RECORD_MAP, &record);
}

bool mappings_next_part(uint64_t start, uint64_t end, struct mapping *part) {
    size_t index = address_map_index(&mappings, start);
    if (start >= end || index == mappings.count || mappings.entries[index].start >= end) {
        return false;
    }
    *part = mapping_clip(&mappings.entries[index], start, end);
    return true;
}

bool mappings_have_flag(uint64_t start, uint64_t end, uint16_t flags) {
    FOR_EACH_MAPPING(entry, &mappings, start, end) {
        if (entry->flags & flags) {
            return true;
        }
    }
    return false;
}
