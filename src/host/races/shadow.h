/* What is remembered of the program's memory: for each aligned word a few recent accesses, and the clocks of
 * any lock or atomic variable in it. Private memory has a shadow only once its process has a second thread.
 * Shared memory has one shadow, wherever it is mapped. */
#pragma once

#include "core/base/address_map.h"
#include "host/races/clocks.h"
#include "host/symbols/tables.h"

#define WORD_BYTES 8UL
#define WORDS_IN_A_PAGE (PAGE_BYTES / WORD_BYTES)
#define CELLS_FOR_A_WORD 4

/* A cell is one access in 64 bits, or 0. From the lowest bit: the bytes of the word that it touched, two
 * flags, the instruction's number, and the thread's slot and time. */
#define CELL_BYTES 0xffUL
#define CELL_WRITES 0x100UL
#define CELL_IS_ATOMIC 0x200UL
#define CELL_INSTRUCTION_SHIFT 10
#define CELL_SLOT_SHIFT 29
#define CELL_TIME_SHIFT 41
#define CELL_EPOCH (UINT64_MAX << CELL_SLOT_SHIFT)
#define MOST_INSTRUCTIONS (1U << (CELL_SLOT_SHIFT - CELL_INSTRUCTION_SHIFT))
#define MOST_SLOTS (1U << (CELL_TIME_SHIFT - CELL_SLOT_SHIFT))
#define LATEST_TIME (UINT64_MAX >> CELL_TIME_SHIFT)

static inline uint32_t cell_instruction(uint64_t cell) {
    return (uint32_t)(cell >> CELL_INSTRUCTION_SHIFT) % MOST_INSTRUCTIONS;
}

static inline uint32_t cell_slot(uint64_t cell) {
    return (uint32_t)(cell >> CELL_SLOT_SHIFT) % MOST_SLOTS;
}

static inline uint32_t cell_time(uint64_t cell) {
    return (uint32_t)(cell >> CELL_TIME_SHIFT);
}

/* Some bytes through which threads order one another. */
struct sync {
    struct sync *next; /* in the same word */
    uint8_t bytes;
    bool is_locked;        /* by the `lock` of some instruction */
    bool is_done;          /* for pthread_once */
    uint32_t thread_count; /* that a barrier waits for, or that hold a lock for reading */
    struct clock clock;
    struct clock of_readers;
};

struct shadow_page {
    uint64_t key;        /* the same in every replay */
    struct sync **syncs; /* for each word; or NULL */
    bool is_used;
    bool is_watched; /* the detector's */
    _Alignas(CACHE_LINE_BYTES) uint64_t cells[WORDS_IN_A_PAGE][CELLS_FOR_A_WORD];
};

struct shadow_space {
    uint64_t stream;
    const struct address_map *map;
    bool has_threads;
    struct table pages;
};

#define SHORTCUT_COUNT (1U << 16)
#define PAGE_NUMBER_BITS 35

/* Begin with zeros. */
struct shadow {
    struct shortcut {
        uint64_t key;
        struct shadow_page *page;
    } shortcuts[SHORTCUT_COUNT];
    struct table shared_pages;
    VECTOR(struct shadow_page *) spare;
    VECTOR(void *) chunks;
    struct shadow_page *next_page;
    size_t left_in_chunk;
    const struct table *watched_pages; /* whose items' keys are those of the pages to mark; may be NULL */
};

static inline uint64_t shadow_key(const struct shadow_space *space, uint64_t address) {
    return space->stream << PAGE_NUMBER_BITS | address / PAGE_BYTES;
}

static inline struct shortcut *shadow_shortcut(struct shadow *shadow, uint64_t address) {
    return &shadow->shortcuts[(address / PAGE_BYTES ^ address >> 26) % SHORTCUT_COUNT];
}

static inline size_t shadow_word(uint64_t address) {
    return address / WORD_BYTES % WORDS_IN_A_PAGE;
}

/* Those of the address's word that an access touches. */
static inline uint8_t shadow_bytes(uint64_t address, uint64_t size) {
    return (uint8_t)(((1U << min_u64(size, WORD_BYTES)) - 1) << address % WORD_BYTES);
}

struct shadow_page *shadow_page_slowly(struct shadow *shadow, struct shadow_space *space, uint64_t address);

/* NULL where there can be no race. */
static inline struct shadow_page *shadow_page(struct shadow *shadow, struct shadow_space *space,
                                              uint64_t address) {
    const struct shortcut *shortcut = shadow_shortcut(shadow, address);
    return shortcut->key == shadow_key(space, address) ? shortcut->page
                                                       : shadow_page_slowly(shadow, space, address);
}

/* This makes no page. */
struct shadow_page *shadow_existing_page(struct shadow *shadow, struct shadow_space *space, uint64_t address);

/* The one that begins at the address, which is made if need be; in a process of one thread too. */
struct sync *shadow_sync(struct shadow *shadow, struct shadow_space *space, uint64_t address, uint64_t size);

static inline struct sync *shadow_syncs_in(const struct shadow_page *page, uint64_t address) {
    return page->syncs == NULL ? NULL : page->syncs[shadow_word(address)];
}

/* The memory starts afresh, as a new heap block does. */
void shadow_clear(struct shadow *shadow, struct shadow_space *space, uint64_t start, uint64_t end);

/* The mappings there are about to change. With `is_lost`, so is what private memory holds. */
void shadow_remap(struct shadow *shadow, struct shadow_space *space, uint64_t start, uint64_t end,
                  bool is_lost);
void shadow_add_threads(struct shadow *shadow, struct shadow_space *space);

void shadow_close_space(struct shadow *shadow, struct shadow_space *space);
void shadow_close(struct shadow *shadow);
