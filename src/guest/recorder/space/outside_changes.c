#include "guest/recorder/space/outside_changes.h"

#include "guest/recorder/memory/contents.h"
#include "guest/recorder/memory/objects.h"
#include "guest/recorder/space/remapping.h"
#include "guest/recorder/turns/events.h"

static void record_change(struct mapping *entry, const struct object_change *change) {
    uint64_t start = max_u64(page_down(change->start), entry->offset);
    uint64_t end = min_u64(page_up(change->end), entry->offset + (entry->end - entry->start));
    if (change->object == OWN_MEMORY) {
        struct mapping part = mapping_clip(entry, change->start, change->end);
        event_add_write(part.start, part.end - min_u64(part.start, part.end));
        entry->flags |= part.start < part.end ? MAPPING_WAS_WRITABLE : 0;
    } else if (change->object == ANY_WRITTEN_OBJECT && objects_was_written(entry->tag)) {
        contents_record(entry);
    } else if (change->object == entry->tag && entry->tag != 0 && start < end) {
        uint64_t shift = entry->start - entry->offset;
        struct mapping part = mapping_clip(entry, start + shift, end + shift);
        contents_record(&part);
    }
}

static bool has_change_of(uint32_t tag, uint64_t count) {
    for (const struct object_change *change = runtime.sharing->changes; count > 0; change++, count--) {
        if (change->object == tag || change->object == ANY_WRITTEN_OBJECT) {
            return true;
        }
    }
    return false;
}

/* A private mapping is known to be in the writer's group only once the writer has said so. One of a program
 * or a library stays as it is, since its patches go by its file. */
static bool has_gained_writer(const struct mapping *entry, uint64_t change_count) {
    if (mapping_kind_has_object(entry->kind) || objects_id(entry->tag) == 0) {
        return false;
    }
    return (entry->flags & MAPPING_IS_SHARED) ||
           ((entry->kind != MAPPING_FILE || TABLES->files[entry->id].site_count == 0) &&
            has_change_of(entry->tag, change_count));
}

/* A mapping was recorded as a copy of the file, which no longer does once somebody can write to it. */
static void turn_copies_into_views(uint64_t change_count) {
    for (size_t index = 0; index < mappings.count; index++) {
        struct mapping view = mappings.entries[index];
        if (has_gained_writer(&view, change_count)) {
            view.kind = view.flags & MAPPING_IS_SHARED ? MAPPING_OBJECT : MAPPING_OBJECT_COPY;
            view.id = objects_id(view.tag);
            view.flags &= (uint16_t)~MAPPING_IS_COPIED;
            remapping_add(&view, CONTENTS_UNKNOWN);
            index = address_map_index(&mappings, view.start);
        }
    }
}

void outside_changes_record(void) {
    struct space_sharing *sharing = runtime.sharing;
    bool is_unknown = atomic_exchange(&sharing->shared_memory_unknown, false);
    uint64_t count = min_u64(sharing->change_count, MAX_CHANGES);
    turn_copies_into_views(count);
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        if (is_unknown && mapping_kind_has_object(entry->kind)) {
            contents_record(entry);
            continue;
        }
        for (uint64_t index = 0; index < count; index++) {
            /* A copy, as any process can change the original between a check and its use. */
            const struct object_change change = *(volatile struct object_change *)&sharing->changes[index];
            record_change(entry, &change);
        }
    }
    sharing->change_count = 0;
    sharing->has_lost_changes = false;
}
