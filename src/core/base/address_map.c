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

/* Moves the entries from index `from` onwards to index `to`. */
static void shift_tail(struct address_map *map, size_t from, size_t to) {
    if (from != to) {
        memmove(map->entries + to, map->entries + from, (map->count - from) * sizeof *map->entries);
        map->count = map->count + to - from;
    }
}

static void split_at(struct address_map *map, uint64_t address) {
    size_t index = address_map_index(map, address);
    if (index < map->count && map->entries[index].start < address) {
        shift_tail(map, index, index + 1);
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
    shift_tail(map, next, kept + 1);
}

void address_map_remove(struct address_map *map, uint64_t start, uint64_t end) {
    if (start < end) {
        address_map_split(map, start, end);
        shift_tail(map, address_map_index(map, end), address_map_index(map, start));
    }
}

void address_map_insert(struct address_map *map, const struct mapping *mapping) {
    const struct mapping added = *mapping; /* it may be one of the entries that move */
    address_map_remove(map, added.start, added.end);
    size_t index = address_map_index(map, added.start);
    shift_tail(map, index, index + 1);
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
