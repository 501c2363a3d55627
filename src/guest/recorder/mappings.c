#include "guest/recorder/mappings.h"

#include <sys/mman.h>

#include "guest/recorder/affinity.h"
#include "guest/recorder/events.h"
#include "guest/recorder/objects.h"
#include "guest/recorder/patching.h"
#include "guest/recorder/protection_keys.h"
#include "guest/recorder/residency.h"
#include "guest/recorder/user_memory.h"

#define MAX_MAPPINGS (512 * KIB)

struct address_map mappings;
static struct mapping storage[MAX_MAPPINGS];

static void check_room(void) {
    if (mappings.count + ADDRESS_MAP_SLACK > MAX_MAPPINGS) {
        runtime_fail("it has too many mappings");
    }
}

/* Does what must be done before the program can run the code in a mapping. */
static void prepare_code(const struct mapping *part) {
    if (!(part->protection & PROT_EXEC)) {
        return;
    }
    if (patching_accepts(part)) {
        patching_add_traps(part);
    }
    if (!patching_accepts(part) || ARENA->files[part->id].may_hide_cpuid) {
        affinity_pin();
    }
}

static void insert(const struct mapping *mapping) {
    struct mapping added = *mapping;
    added.flags |= added.protection & PROT_WRITE ? MAPPING_WAS_WRITABLE : 0;
    check_room();
    address_map_insert(&mappings, &added);
    prepare_code(&added);
}

/* Takes a range out of the map, and leaves the objects that nothing else in the map needs but `kept_tag`. */
static void forget(uint64_t start, uint64_t end, uint32_t kept_tag) {
    patching_forget(start, end);
    for (size_t index = address_map_index(&mappings, start);
         start < end && index < mappings.count && mappings.entries[index].start < end;
         index = address_map_index(&mappings, start)) {
        struct mapping part = mapping_clip(&mappings.entries[index], start, end);
        check_room();
        address_map_remove(&mappings, part.start, part.end);
        if (part.tag != kept_tag) {
            objects_leave_if_unused(part.tag);
        }
    }
}

void mappings_open(void) {
    mappings.entries = storage;
}

void mappings_adopt_launch(const struct launch *launch) {
    for (uint32_t index = 0; index < launch->mapping_count; index++) {
        struct mapping mapping = launch->mappings[index].mapping;
        if (launch->mappings[index].key.inode != 0) {
            mapping.tag = objects_enter(launch->mappings[index].key, OBJECT_PRIVATE);
        }
        mapping.flags = mapping.end == launch->stack_end ? MAPPING_IS_STACK : 0;
        insert(&mapping);
    }
}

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
        return; /* mappings_protect will */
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

void mappings_record_contents(const struct mapping *part) {
    uint32_t rights = keys_exchange(0);
    record_contents(part);
    keys_exchange(rights);
}

/* Whether replay cannot tell what a mapping holds from its description alone. */
static bool has_unknown_contents(const struct mapping *mapping) {
    return mapping->kind == MAPPING_OBJECT || (mapping->flags & MAPPING_IS_COPIED);
}

void mappings_record_description(const struct mapping *mapping) {
    struct map_record record = {.start = mapping->start,
                                .end = mapping->end,
                                .offset = mapping->kind == MAPPING_ANONYMOUS ? 0 : mapping->offset,
                                .id = mapping->id,
                                .kind = mapping->kind,
                                .protection = mapping->protection};
    EVENT_ADD(RECORD_MAP, &record);
}

void mappings_add(const struct mapping *mapping, bool is_blank) {
    mappings_record_description(mapping);
    forget(mapping->start, mapping->end, mapping->tag);
    if (!is_blank && has_unknown_contents(mapping)) {
        mappings_record_contents(mapping);
    }
    insert(mapping);
}

void mappings_remove(uint64_t start, uint64_t end) {
    FOR_EACH_MAPPING(entry, &mappings, start, end) {
        event_add_range(RECORD_UNMAP, max_u64(start, entry->start), min_u64(end, entry->end), 0);
    }
    forget(start, end, 0);
}

void mappings_protect(uint64_t start, uint64_t end, uint8_t protection) {
    event_add_range(RECORD_PROTECT, start, end, protection);
    check_room();
    address_map_split(&mappings, start, end);
    FOR_EACH_MAPPING(entry, &mappings, start, end) {
        uint8_t before = entry->protection;
        entry->protection = protection;
        entry->flags |= protection & PROT_WRITE ? MAPPING_WAS_WRITABLE : 0;
        if (before == PROT_NONE && has_unknown_contents(entry)) {
            mappings_record_contents(entry);
        }
        if (before != protection) {
            prepare_code(entry);
        }
    }
    address_map_merge(&mappings, start, end);
}

void mappings_discard(uint64_t start, uint64_t end) {
    patching_forget(start, end);
    FOR_EACH_MAPPING(entry, &mappings, start, end) {
        struct mapping part = mapping_clip(entry, start, end);
        if (part.flags & MAPPING_IS_SHARED) {
            continue;
        }
        event_add_range(RECORD_DISCARD, part.start, part.end, 0);
        if (has_unknown_contents(&part) || objects_was_written(part.tag)) {
            mappings_record_contents(&part);
        }
        prepare_code(&part);
    }
}

void mappings_move(uint64_t start, uint64_t end, uint64_t destination) {
    uint64_t shift = destination - start;
    mappings_remove(destination, end + shift);
    while (start < end) {
        size_t index = address_map_index(&mappings, start);
        if (index == mappings.count || mappings.entries[index].start >= end) {
            return;
        }
        struct mapping part = mapping_clip(&mappings.entries[index], start, end);
        event_add_range(RECORD_MOVE, part.start, part.end, part.start + shift);
        forget(part.start, part.end, part.tag);
        start = part.end;
        part.start += shift;
        part.end += shift;
        insert(&part);
    }
}

void mappings_change_flags(uint64_t start, uint64_t end, uint16_t set, uint16_t clear) {
    check_room();
    address_map_split(&mappings, start, end);
    FOR_EACH_MAPPING(entry, &mappings, start, end) {
        entry->flags = (entry->flags | set) & (uint16_t)~clear;
    }
    address_map_merge(&mappings, start, end);
}

void mappings_after_fork(void) {
    for (size_t index = mappings.count; index-- > 0;) {
        const struct mapping entry = mappings.entries[index];
        if (entry.flags & MAPPING_DONT_FORK) {
            mappings_remove(entry.start, entry.end);
        } else if (entry.flags & MAPPING_WIPE_ON_FORK) {
            mappings_discard(entry.start, entry.end);
        }
    }
}
