/* Which ranges of an address space are mapped, and to what. Entries are sorted, never overlap, and are merged
 * where they continue one another. The caller owns the array, and keeps ADDRESS_MAP_SLACK entries spare
 * before each change. */
#pragma once

#include <sys/mman.h>

#include "core/base/bytes.h"

#define ADDRESS_MAP_SLACK 4
#define ANY_PROTECTION (PROT_READ | PROT_WRITE | PROT_EXEC)

/* Stored in traces. */
enum mapping_kind {
    MAPPING_ANONYMOUS, /* private zeros */
    MAPPING_FILE,      /* a private view of stored file `id` */
    MAPPING_OBJECT,    /* a shared view of memory object `id` */
    /* A private view of that. Until a page is written to, it shows what others write to the object. */
    MAPPING_OBJECT_COPY,
};

static inline bool mapping_kind_has_object(unsigned kind) {
    return kind == MAPPING_OBJECT || kind == MAPPING_OBJECT_COPY;
}

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset; /* of `start` in the backing; meaningless, but kept up, for plain anonymous memory */
    uint32_t id;
    uint32_t tag; /* the owner's; a tagged entry merges only with one whose offset continues it */
    uint8_t kind;
    uint8_t protection;
    /* The rest are the owner's. */
    uint16_t flags;
    uint8_t protection_under_guard;
    uint8_t huge_page_shift; /* 0 for ordinary pages */
};

struct address_map {
    struct mapping *entries;
    size_t count;
    /* Optional: an array of `capacity` entries, within which `entries` may then slide. A change then moves
     * the entries on its shorter side, and not all that follow it. The kernel hands out addresses from the
     * top down, so without this the time to add mappings grows with the square of their number. Sliding stays
     * cheap while a fair part of the array is spare. */
    struct mapping *storage;
    size_t capacity;
};

/* The index of the first entry that ends above `address`, or the count. */
size_t address_map_index(const struct address_map *map, uint64_t address);

/* The entry that holds `address`, or NULL. */
struct mapping *address_map_find(const struct address_map *map, uint64_t address);

/* Where the unbroken run of mapped memory from `start` ends, at most `end`. */
uint64_t address_map_mapped_until(const struct address_map *map, uint64_t start, uint64_t end);

bool address_map_is_writable(const struct address_map *map, uint64_t start, uint64_t end);

/* Replaces whatever was in its range. */
void address_map_insert(struct address_map *map, const struct mapping *mapping);
void address_map_remove(struct address_map *map, uint64_t start, uint64_t end);

/* To edit a range in place: split at its ends, change the entries that overlap it, then merge. */
void address_map_split(struct address_map *map, uint64_t start, uint64_t end);
void address_map_merge(struct address_map *map, uint64_t start, uint64_t end);

/* The part of `mapping` within [start, end), which must overlap it. */
struct mapping mapping_clip(const struct mapping *mapping, uint64_t start, uint64_t end);

/* Visits the entries that overlap [from, to). The map must not change shape meanwhile. */
#define FOR_EACH_MAPPING(entry, map, from, to)                                                               \
    for (struct mapping *entry /* NOLINT(bugprone-macro-parentheses) */ =                                    \
             (map)->entries + address_map_index(map, from);                                                  \
         (entry) < (map)->entries + (map)->count && (entry)->start < (to); (entry)++)
