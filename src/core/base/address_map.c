#include "core/base/address_map.h"

size_t address_map_index(const struct address_map *map, uint64_t address) {
    size_t low = 0;
    size_t high = map->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (map->entries[middle].end <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct mapping *address_map_find(const struct address_map *map, uint64_t address) {
    size_t index = address_map_index(map, address);
    return index < map->count && map->entries[index].start <= address ? &map->entries[index] : NULL;
}

uint64_t address_map_mapped_until(const struct address_map *map, uint64_t start, uint64_t end) {
    uint64_t reached = start;
    FOR_EACH_MAPPING(entry, map, start, end) {
        if (entry->start > reached) {
            break;
        }
        reached = entry->end;
    }
    return min_u64(reached, end);
}

struct mapping mapping_clip(const struct mapping *mapping, uint64_t start, uint64_t end) {
    struct mapping part = *mapping;
    part.start = max_u64(start, mapping->start);
    part.end = min_u64(end, mapping->end);
    part.offset += part.start - mapping->start;
    return part;
}

static struct mapping *move(struct mapping *to, const struct mapping *from, size_t count) {
    return memmove(to, from, count * sizeof *to);
}

/* Makes room for an entry at `index`. */
static void open_gap(struct address_map *map, size_t index) {
    const bool moves_head = map->storage != NULL && index < map->count - index;
    if (map->storage != NULL &&
        map->entries == map->storage + (moves_head ? 0 : map->capacity - map->count)) {
        map->entries = move(map->storage + (map->capacity - map->count) / 2, map->entries, map->count);
    }
    if (moves_head) {
        map->entries = move(map->entries - 1, map->entries, index);
    } else {
        move(map->entries + index + 1, map->entries + index, map->count - index);
    }
    map->count++;
}

/* Drops the entries with indexes in [first, last). */
static void close_gap(struct address_map *map, size_t first, size_t last) {
    if (first == last) {
        return;
    }
    if (map->storage != NULL && first < map->count - last) {
        map->entries = move(map->entries + (last - first), map->entries, first);
    } else {
        move(map->entries + first, map->entries + last, map->count - last);
    }
    map->count -= last - first;
}

static void split_at(struct address_map *map, uint64_t address) {
    size_t index = address_map_index(map, address);
    if (index < map->count && map->entries[index].start < address) {
        open_gap(map, index + 1);
        map->entries[index + 1] = mapping_clip(&map->entries[index], address, UINT64_MAX);
        map->entries[index].end = address;
    }
}

void address_map_split(struct address_map *map, uint64_t start, uint64_t end) {
    split_at(map, start);
    split_at(map, end);
}

static bool continues(const struct mapping *a, const struct mapping *b) {
    bool has_backing = a->kind != MAPPING_ANONYMOUS || a->tag != 0;
    return a->end == b->start && a->kind == b->kind && a->id == b->id && a->tag == b->tag &&
           a->protection == b->protection && a->flags == b->flags &&
           a->protection_under_guard == b->protection_under_guard &&
           a->huge_page_shift == b->huge_page_shift &&
           (!has_backing || a->offset + (a->end - a->start) == b->offset);
}

void address_map_merge(struct address_map *map, uint64_t start, uint64_t end) {
    size_t kept = address_map_index(map, start == 0 ? 0 : start - 1);
    if (kept == map->count) {
        return;
    }
    size_t next = kept + 1;
    for (; next < map->count && map->entries[next].start <= end; next++) {
        if (continues(&map->entries[kept], &map->entries[next])) {
            map->entries[kept].end = map->entries[next].end;
        } else {
            map->entries[++kept] = map->entries[next];
        }
    }
    close_gap(map, kept + 1, next);
}

void address_map_remove(struct address_map *map, uint64_t start, uint64_t end) {
    if (start < end) {
        address_map_split(map, start, end);
        close_gap(map, address_map_index(map, start), address_map_index(map, end));
    }
}

void address_map_insert(struct address_map *map, const struct mapping *mapping) {
    const struct mapping added = *mapping; /* it may be one of the entries that move */
    address_map_remove(map, added.start, added.end);
    size_t index = address_map_index(map, added.start);
    open_gap(map, index);
    map->entries[index] = added;
    address_map_merge(map, added.start, added.end);
}

bool address_map_is_writable(const struct address_map *map, uint64_t start, uint64_t end) {
    uint64_t reached = start;
    FOR_EACH_MAPPING(entry, map, start, end) {
        if (entry->start > reached || !(entry->protection & PROT_WRITE)) {
            break;
        }
        reached = entry->end;
    }
    return start <= end && reached >= end;
}
