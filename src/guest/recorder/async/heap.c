#include "guest/recorder/async/heap.h"

#include <sys/mman.h>

#include "guest/recorder/base/arrays.h"

#define SMALLEST_ORDER 5
#define ORDER_COUNT 33
/* Free memory of this size goes back to the kernel. */
#define LARGE_BYTES (16 * MIB)
/* Direct I/O cares about alignment within a page, and takes nothing smaller than this. */
#define SECTOR_BYTES 512

static struct array storage;
static uint64_t used;
static void *free_lists[ORDER_COUNT]; /* of each power of two, linked through their first words */

static unsigned order_of(uint64_t size) {
    return size <= 1UL << SMALLEST_ORDER ? SMALLEST_ORDER : 64 - (unsigned)__builtin_clzl(size - 1);
}

void *heap_take(uint64_t size) {
    unsigned order = order_of(size);
    if (order >= ORDER_COUNT) {
        return NULL;
    }
    void **memory = free_lists[order];
    if (memory != NULL) {
        free_lists[order] = *memory;
        return memory;
    }
    uint64_t start = align_up(used, min_u64(1UL << order, PAGE_BYTES));
    if (!array_reserve(&storage, start + (1UL << order))) {
        return NULL;
    }
    used = start + (1UL << order);
    return (uint8_t *)storage.items + start;
}

void *heap_take_zeroed(uint64_t size) {
    void *memory = heap_take(size);
    return memory != NULL ? memset(memory, 0, size) : NULL;
}

void heap_give(void *memory, uint64_t size) {
    if (memory == NULL) {
        return;
    }
    if (size >= LARGE_BYTES) {
        sys(SYS_madvise, memory, size, MADV_DONTNEED);
    }
    *(void **)memory = free_lists[order_of(size)];
    free_lists[order_of(size)] = memory;
}

bool heap_extend(void **items, uint32_t *count, uint32_t index, size_t item_size) {
    if (index < *count) {
        return true;
    }
    uint64_t longer = 1UL << order_of(index + 1UL);
    void *copy = heap_take_zeroed(longer * item_size);
    if (copy == NULL) {
        return false;
    }
    memcpy(copy, *items, *count * item_size);
    heap_give(*items, *count * item_size);
    *items = copy;
    *count = (uint32_t)longer;
    return true;
}

uint32_t heap_position_of(const void *memory) {
    return (uint32_t)(as_address(memory) - as_address(storage.items));
}

void *heap_at(uint32_t position, uint64_t size) {
    return position + size <= used ? (uint8_t *)storage.items + position : NULL;
}

static uint64_t lead_of(uint64_t address, uint64_t size) {
    return size >= SECTOR_BYTES ? address % PAGE_BYTES : 0;
}

struct block *block_make(uint64_t address, uint64_t size) {
    struct block *block = heap_take(sizeof *block);
    uint8_t *memory = block != NULL ? heap_take(lead_of(address, size) + size) : NULL;
    if (memory == NULL) {
        heap_give(block, sizeof *block);
        return NULL;
    }
    *block = (struct block){address, memory + lead_of(address, size), size, .users = 1};
    return block;
}

void block_release(struct block *block) {
    if (block == NULL || --block->users > 0) {
        return;
    }
    uint64_t lead = lead_of(block->address, block->size);
    if (!block->is_abandoned) {
        heap_give(block->bytes - lead, lead + block->size);
    } else if (block->size >= PAGE_BYTES) {
        sys(SYS_madvise, block->bytes - lead, lead + block->size, MADV_DONTNEED);
    }
    heap_give(block, sizeof *block);
}
