#include "guest/recorder/space/remapping.h"

#include <sys/mman.h>

#include "guest/recorder/code/affinity.h"
#include "guest/recorder/code/patches.h"
#include "guest/recorder/code/patching.h"
#include "guest/recorder/code/traps.h"
#include "guest/recorder/code/vsyscalls.h"
#include "guest/recorder/memory/contents.h"
#include "guest/recorder/memory/objects.h"
#include "guest/recorder/turns/events.h"

/* Does what must be done before the program can run the code in a mapping. */
static void prepare_code(const struct mapping *part) {
    if (!(part->protection & PROT_EXEC)) {
        return;
    }
    if (patching_accepts(part)) {
        traps_add(part);
    }
    if (!patching_accepts(part) || TABLES->files[part->id].may_hide_cpuid) {
        affinity_pin();
    }
    if (part->kind == MAPPING_FILE && TABLES->files[part->id].may_use_vsyscall) {
        vsyscalls_trap();
    }
}

static void insert(const struct mapping *mapping) {
    struct mapping added = *mapping;
    added.flags |= added.protection & PROT_WRITE ? MAPPING_WAS_WRITABLE : 0;
    mappings_make_room();
    address_map_insert(&mappings, &added);
    prepare_code(&added);
}

/* Takes a range out of the map, and leaves the objects that nothing else in the map needs but `kept_tag`. */
static void forget(uint64_t start, uint64_t end, uint32_t kept_tag) {
    patches_forget(start, end);
    for (size_t index = address_map_index(&mappings, start);
         start < end && index < mappings.count && mappings.entries[index].start < end;
         index = address_map_index(&mappings, start)) {
        struct mapping part = mapping_clip(&mappings.entries[index], start, end);
        mappings_make_room();
        address_map_remove(&mappings, part.start, part.end);
        if (part.tag != kept_tag) {
            objects_leave_if_unused(part.tag);
        }
    }
}

void remapping_adopt_launch(const struct launch *launch) {
    for (uint32_t index = 0; index < launch->mapping_count; index++) {
        struct mapping mapping = launch->mappings[index].mapping;
        if (launch->mappings[index].key.inode != 0) {
            mapping.tag = objects_enter(launch->mappings[index].key, OBJECT_PRIVATE);
        }
        mapping.flags = mapping.end == launch->stack_end ? MAPPING_IS_STACK : 0;
        insert(&mapping);
    }
}

void remapping_add(const struct mapping *mapping, bool is_blank) {
    contents_describe(mapping);
    forget(mapping->start, mapping->end, mapping->tag);
    if (!is_blank && mapping_has_unknown_contents(mapping)) {
        contents_record(mapping);
    }
    insert(mapping);
}

void remapping_remove(uint64_t start, uint64_t end) {
    FOR_EACH_MAPPING(entry, &mappings, start, end) {
        event_add_range(RECORD_UNMAP, max_u64(start, entry->start), min_u64(end, entry->end), 0);
    }
    forget(start, end, 0);
}

void remapping_protect(uint64_t start, uint64_t end, uint8_t protection) {
    event_add_range(RECORD_PROTECT, start, end, protection);
    mappings_make_room();
    address_map_split(&mappings, start, end);
    FOR_EACH_MAPPING(entry, &mappings, start, end) {
        uint8_t before = entry->protection;
        entry->protection = protection;
        entry->flags |= protection & PROT_WRITE ? MAPPING_WAS_WRITABLE : 0;
        if (before == PROT_NONE && mapping_has_unknown_contents(entry)) {
            contents_record(entry);
        }
        if (before != protection) {
            prepare_code(entry);
        }
    }
    address_map_merge(&mappings, start, end);
}

void remapping_discard(uint64_t start, uint64_t end) {
    patches_forget(start, end);
    FOR_EACH_MAPPING(entry, &mappings, start, end) {
        struct mapping part = mapping_clip(entry, start, end);
        if (part.flags & MAPPING_IS_SHARED) {
            continue;
        }
        event_add_range(RECORD_DISCARD, part.start, part.end, 0);
        if (mapping_has_unknown_contents(&part) || objects_was_written(part.tag)) {
            contents_record(&part);
        }
        prepare_code(&part);
    }
}

void remapping_move(uint64_t start, uint64_t end, uint64_t destination) {
    uint64_t shift = destination - start;
    remapping_remove(destination, end + shift);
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

void remapping_change_flags(uint64_t start, uint64_t end, uint16_t set, uint16_t clear) {
    mappings_make_room();
    address_map_split(&mappings, start, end);
    FOR_EACH_MAPPING(entry, &mappings, start, end) {
        entry->flags = (entry->flags | set) & (uint16_t)~clear;
    }
    address_map_merge(&mappings, start, end);
}

void remapping_after_fork(void) {
    for (size_t index = mappings.count; index-- > 0;) {
        const struct mapping entry = mappings.entries[index];
        if (entry.flags & MAPPING_DONT_FORK) {
            remapping_remove(entry.start, entry.end);
        } else if (entry.flags & MAPPING_WIPE_ON_FORK) {
            remapping_discard(entry.start, entry.end);
        }
    }
}
