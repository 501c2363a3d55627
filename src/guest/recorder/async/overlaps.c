#include "guest/recorder/async/overlaps.h"

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/memory/mappings.h"

struct overlap {
    uint64_t start;
    uint64_t end;
    struct block *block;
    bool is_filled;
    bool is_sent;
};

void overlaps_add(struct overlaps *overlaps, uint64_t address, uint64_t size, bool is_filled) {
    if (size == 0 || address >= USER_ADDRESS_END) {
        return;
    }
    const uint64_t end = address_map_mapped_until(&mappings, address, address + min_u64(size, UINT32_MAX));
    struct overlap whole = {address, end, NULL, is_filled, !is_filled};
    for (uint32_t index = overlaps->count; index-- > 0;) {
        const struct overlap other = overlaps->items[index];
        if (other.start < end && other.end > address) {
            whole = (struct overlap){min_u64(whole.start, other.start), max_u64(whole.end, other.end), NULL,
                                     whole.is_filled || other.is_filled, whole.is_sent || other.is_sent};
            overlaps->items[index] = overlaps->items[--overlaps->count];
        }
    }
    if (heap_extend((void **)&overlaps->items, &overlaps->capacity, overlaps->count, sizeof whole)) {
        overlaps->items[overlaps->count++] = whole;
    }
}

struct block *overlaps_share(struct overlaps *overlaps, uint64_t address) {
    for (struct overlap *item = overlaps->items; item < overlaps->items + overlaps->count; item++) {
        if (address < item->start || address >= item->end || !item->is_filled || !item->is_sent) {
            continue;
        }
        if (item->block == NULL && (item->block = block_make(item->start, item->end - item->start)) != NULL) {
            user_read(item->block->bytes, item->start, item->block->size);
        }
        return item->block != NULL ? block_share(item->block) : NULL;
    }
    return NULL;
}

void overlaps_free(struct overlaps *overlaps) {
    for (uint32_t index = 0; index < overlaps->count; index++) {
        block_release(overlaps->items[index].block);
    }
    heap_give(overlaps->items, overlaps->capacity * sizeof *overlaps->items);
    *overlaps = (struct overlaps){0};
}
