#include "guest/recorder/memory/growth.h"

#include "guest/recorder/memory/kernel_maps.h"

#define LARGEST_GAP (64 * GIB)
#define LOWEST_ADDRESS (64 * KIB)

static bool is_watching;

void growth_start_watching(void) {
    is_watching = true;
}

/* What an entry could grow into. It is empty for one that cannot. */
static struct mapping gap_below(size_t index) {
    struct mapping gap = mapping_without_guard(&mappings.entries[index]);
    gap.end = gap.start;
    if (gap.flags & (MAPPING_GROWS_DOWN | MAPPING_IS_STACK)) {
        uint64_t floor = gap.end >= RESERVED_END ? RESERVED_END : LOWEST_ADDRESS;
        floor = max_u64(floor, index > 0 ? mappings.entries[index - 1].end : 0);
        gap.start = min_u64(gap.end, max_u64(floor, gap.end - min_u64(gap.end, LARGEST_GAP)));
    }
    return gap;
}

void growth_catch_up(void) {
    for (size_t index = 0; is_watching && index < mappings.count; index++) {
        struct mapping grown = gap_below(index);
        grown.start = kernel_maps_mapped_from(grown.start, grown.end);
        if (grown.start < grown.end) {
            mappings_make_room();
            address_map_insert(&mappings, &grown);
            index = address_map_index(&mappings, grown.end);
        }
    }
}

void growth_record_gaps(uint64_t start, uint64_t end) {
    if (!is_watching) {
        return;
    }
    growth_catch_up();
    size_t last = address_map_index(&mappings, end);
    for (size_t index = address_map_index(&mappings, start); index <= last && index < mappings.count;
         index++) {
        const struct mapping gap = gap_below(index);
        if (gap.start < gap.end) {
            mapping_describe(&gap);
        }
    }
}

uint64_t growth_real_start(const struct mapping *entry) {
    return entry->flags & MAPPING_IS_STACK ? kernel_maps_mapped_from(entry->start, entry->end) : entry->start;
}
