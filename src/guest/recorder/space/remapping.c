#include "guest/recorder/space/remapping.h"

#include <sys/mman.h>

#include "guest/recorder/async/async.h"
#include "guest/recorder/code/affinity.h"
#include "guest/recorder/code/patches.h"
#include "guest/recorder/code/patching.h"
#include "guest/recorder/code/timestamp.h"
#include "guest/recorder/code/traps.h"
#include "guest/recorder/code/vsyscalls.h"
#include "guest/recorder/memory/contents.h"
#include "guest/recorder/memory/growth.h"
#include "guest/recorder/memory/kernel_maps.h"
#include "guest/recorder/memory/locks.h"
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
        affinity_guard_cpuid();
    }
    if (!patching_accepts(part) || TABLES->files[part->id].may_hide_rdtsc) {
        timestamp_require_traps();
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
    if (added.flags & MAPPING_GROWS_DOWN) {
        growth_start_watching();
    }
}

/* Takes a range out of the map, and leaves the objects that nothing else in the map needs but `kept_tag`. */
static void forget(uint64_t start, uint64_t end, uint32_t kept_tag) {
    patches_forget(start, end);
    if (async_is_used()) {
        async_forget_range(start, end);
    }
    for (struct mapping part; mappings_next_part(start, end, &part); start = part.end) {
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

void remapping_add(const struct mapping *mapping, struct new_contents contents) {
    mapping_describe(mapping);
    forget(mapping->start, mapping->end, mapping->tag);
    if (!contents.is_blank && objects_has_unknown_contents(mapping)) {
        contents_record_new(mapping, contents.is_sparse_file ? contents.descriptor : NO_SPARSE_FILE);
    }
    insert(mapping);
}

void remapping_remove(uint64_t start, uint64_t end) {
    FOR_EACH_MAPPING(entry, &mappings, start, end) {
        event_add_range(RECORD_UNMAP, max_u64(start, entry->start), min_u64(end, entry->end), 0);
    }
    forget(start, end, 0);
    const struct mapping *above = address_map_find(&mappings, end);
    if (above != NULL && (above->flags & MAPPING_IS_STACK)) {
        growth_start_watching();
    }
}

static void remove_all_but_stack(uint64_t start, uint64_t end) {
    for (struct mapping part; mappings_next_part(start, end, &part); start = part.end) {
        if (!(part.flags & MAPPING_IS_STACK)) {
            remapping_remove(part.start, part.end);
        }
    }
}

void remapping_remove_vanished(uint64_t start, uint64_t end) {
    struct kernel_maps maps;
    if (start % PAGE_BYTES != 0 || kernel_maps_cover(start, end) || !kernel_maps_open(&maps, false)) {
        return;
    }
    uint64_t reached = start;
    FOR_EACH_KERNEL_MAPPING(found, &maps, start, end) {
        remove_all_but_stack(reached, found->start);
        reached = found->end;
    }
    remove_all_but_stack(reached, end);
    kernel_maps_close(&maps);
    growth_record_gaps(start, end);
}

static void set_protection(struct mapping *entry, uint8_t protection) {
    uint8_t before = entry->protection;
    if (before == protection) {
        return;
    }
    event_add_range(RECORD_PROTECT, entry->start, entry->end, protection);
    entry->protection = protection;
    entry->flags |= protection & PROT_WRITE ? MAPPING_WAS_WRITABLE : 0;
    if (before == PROT_NONE && objects_has_unknown_contents(entry)) {
        contents_record(entry);
    } else {
        contents_record_filled(entry->start, entry->end);
    }
    prepare_code(entry);
}

static void split(uint64_t start, uint64_t end) {
    mappings_make_room();
    address_map_split(&mappings, start, end);
}

void remapping_protect(uint64_t start, uint64_t end, uint8_t protection) {
    split(start, end);
    FOR_EACH_MAPPING(entry, &mappings, start, end) {
        if (entry->flags & MAPPING_IS_GUARD) {
            entry->protection_under_guard = protection;
        } else {
            set_protection(entry, protection);
        }
    }
    address_map_merge(&mappings, start, end);
}

void remapping_install_guard(uint64_t start, uint64_t end) {
    split(start, end);
    FOR_EACH_MAPPING(entry, &mappings, start, end) {
        entry->protection_under_guard |= entry->protection;
        entry->flags |= MAPPING_IS_GUARD;
        set_protection(entry, PROT_NONE);
    }
    address_map_merge(&mappings, start, end);
    remapping_discard(start, end);
}

void remapping_remove_guard(uint64_t start, uint64_t end) {
    split(start, end);
    FOR_EACH_MAPPING(entry, &mappings, start, end) {
        const struct mapping plain = mapping_without_guard(entry);
        entry->flags = plain.flags;
        entry->protection_under_guard = PROT_NONE;
        set_protection(entry, plain.protection);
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
        if (objects_has_unknown_contents(&part)) {
            contents_record(&part);
        }
        prepare_code(&part);
    }
}

void remapping_move(uint64_t start, uint64_t end, uint64_t destination, bool keeps_source) {
    uint64_t shift = destination - start;
    for (struct mapping part; mappings_next_part(start, end, &part); start = part.end) {
        struct mapping moved = part;
        moved.start += shift;
        moved.end += shift;
        remapping_remove(moved.start, moved.end);
        event_add_range(RECORD_MOVE, part.start, part.end, moved.start);
        forget(part.start, part.end, part.tag);
        insert(&moved);
        if (keeps_source) {
            const struct mapping emptied = mapping_without_guard(&part);
            remapping_add(&emptied, CONTENTS_UNKNOWN);
        }
    }
}

void remapping_change_flags(uint64_t start, uint64_t end, uint16_t set, uint16_t clear) {
    split(start, end);
    FOR_EACH_MAPPING(entry, &mappings, start, end) {
        entry->flags = (entry->flags | set) & (uint16_t)~clear;
    }
    address_map_merge(&mappings, start, end);
}

void remapping_after_fork(void) {
    locks_set_future(0);
    async_after_fork();
    if (!mappings_have_flag(0, UINT64_MAX, MAPPING_DONT_FORK | MAPPING_WIPE_ON_FORK)) {
        return;
    }
    growth_catch_up();
    for (struct mapping part = {0}; mappings_next_part(part.end, UINT64_MAX, &part);) {
        if (part.flags & MAPPING_DONT_FORK) {
            remapping_remove(part.start, part.end);
        } else if (part.flags & MAPPING_WIPE_ON_FORK) {
            remapping_remove_guard(part.start, part.end);
            remapping_discard(part.start, part.end);
        }
    }
    growth_record_gaps(0, UINT64_MAX);
}
