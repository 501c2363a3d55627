#include "guest/recorder/objects.h"

#include <errno.h>

#include "guest/recorder/events.h"
#include "guest/recorder/mappings.h"
#include "guest/recorder/messages.h"
#include "guest/recorder/token.h"

/* An object is in one of this many slots from its hash, so that searching needs no lock. */
#define SEARCH_WINDOW 16

static struct object *object_of(uint32_t tag) {
    return &ARENA->objects[tag - 1];
}

static uint32_t tag_to_search(struct inode_key key, uint32_t step) {
    return (uint32_t)((digest_crc(digest_crc(0, key.inode), key.device) + step) % MAX_OBJECTS) + 1;
}

static uint32_t find(struct inode_key key) {
    for (uint32_t step = 0; step < SEARCH_WINDOW; step++) {
        uint32_t tag = tag_to_search(key, step);
        if (object_of(tag)->mappers != 0 && inode_keys_equal(object_of(tag)->key, key)) {
            return tag;
        }
    }
    return 0;
}

static uint32_t find_or_add(struct inode_key key) {
    uint32_t found = find(key);
    for (uint32_t step = 0; found == 0 && step < SEARCH_WINDOW; step++) {
        uint32_t tag = tag_to_search(key, step);
        if (object_of(tag)->mappers == 0) {
            *object_of(tag) = (struct object){.key = key};
            found = tag;
        }
    }
    return found;
}

static bool maps(uint32_t slot, uint32_t tag) {
    return ARENA->space_in_use[slot] && space_maps_object(&ARENA->spaces[slot], tag - 1);
}

/* These two are called, and return, with the arena locked. The first returns false if it had nothing to do.
 */
static bool join(uint32_t slot) {
    if (ARENA->spaces[slot].group == runtime.space->group || ARENA->spaces[slot].group == NO_SLOT) {
        return false;
    }
    event_begin(STOP_SYSCALL_ENTRY, 0);
    event_end();
    token_join_and_unlock(&ARENA->spaces[slot]);
    arena_lock(ARENA);
    return true;
}

static void join_mappers(uint32_t tag) {
    for (uint32_t slot = 0; slot < ARENA->space_limit; slot++) {
        if (maps(slot, tag) && join(slot)) {
            slot = UINT32_MAX; /* anything may have changed meanwhile */
        }
    }
}

static struct object_change united(const struct object_change *a, const struct object_change *b) {
    return (struct object_change){a->object, min_u64(a->start, b->start), max_u64(a->end, b->end)};
}

/* A change is merged with the nearest if they touch, or if there is no room. */
static void post_change(struct space *space, const struct object_change *change) {
    struct object_change *nearest = NULL;
    uint64_t least_gap = UINT64_MAX;
    for (struct object_change *other = space->changes; other < space->changes + space->change_count;
         other++) {
        uint64_t later_start = max_u64(other->start, change->start);
        uint64_t gap = later_start - min_u64(later_start, min_u64(other->end, change->end));
        if (other->object == change->object && gap < least_gap) {
            nearest = other;
            least_gap = gap;
        }
    }
    /* The last two places are kept for the kinds of change that can stand for all the others. */
    bool has_room = space->change_count < MAX_CHANGES - 2;
    if (nearest != NULL && (least_gap == 0 || !has_room)) {
        *nearest = united(nearest, change);
    } else if (has_room || change->object == OWN_MEMORY) {
        space->changes[space->change_count++] = *change;
    } else if (!space->has_lost_changes) {
        space->changes[space->change_count++] = (struct object_change){.object = ANY_WRITTEN_OBJECT};
        space->has_lost_changes = true;
    }
}

static void post_to_mappers(uint32_t tag, uint64_t start, uint64_t end) {
    const struct object_change change = {tag, start, end};
    for (uint32_t slot = 0; slot < ARENA->space_limit; slot++) {
        if (maps(slot, tag) && ARENA->spaces[slot].group == runtime.space->group) {
            post_change(&ARENA->spaces[slot], &change);
        }
    }
}

static void set_mapper(uint32_t tag, bool is_mapper) {
    if (space_maps_object(runtime.space, tag - 1) != is_mapper) {
        runtime.space->mapped_objects[(tag - 1) / 64] ^= 1UL << (tag - 1) % 64;
        object_of(tag)->mappers += is_mapper ? 1 : UINT32_MAX;
    }
}

uint32_t objects_enter(struct inode_key key, enum object_use use) {
    if (!runtime_is_recording()) {
        return 0;
    }
    arena_lock(ARENA);
    uint32_t tag = find_or_add(key);
    bool becomes_writable = false;
    if (tag != 0) {
        set_mapper(tag, true);
        if (use == OBJECT_SHARED_WRITABLE || (use == OBJECT_SHARED_READ_ONLY && objects_id(tag) != 0)) {
            join_mappers(tag);
            set_mapper(tag, true);
        }
        becomes_writable = use == OBJECT_SHARED_WRITABLE && objects_id(tag) == 0;
        if (becomes_writable) {
            object_of(tag)->id = ++ARENA->last_object_id;
            post_to_mappers(tag, 0, 0);
        }
    }
    arena_unlock(ARENA);
    if (becomes_writable && key.device != DEVICE_ANONYMOUS) {
        messages_post_sharing(key);
    }
    if (tag == 0 && use != OBJECT_PRIVATE) {
        messages_warn(WARNING_TOO_MANY_OBJECTS, 0);
    }
    return tag;
}

void objects_leave_if_unused(uint32_t tag) {
    if (tag == 0 || runtime.is_orphan) {
        return;
    }
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        if (entry->tag == tag) {
            return;
        }
    }
    arena_lock(ARENA);
    set_mapper(tag, false);
    arena_unlock(ARENA);
}

uint32_t objects_id(uint32_t tag) {
    return tag == 0 ? 0 : object_of(tag)->id;
}

bool objects_was_written(uint32_t tag) {
    return tag != 0 && (object_of(tag)->was_written || object_of(tag)->id != 0);
}

struct inode_key objects_key(uint32_t tag) {
    return tag == 0 ? (struct inode_key){0, 0} : object_of(tag)->key;
}

bool objects_share_memory(void) {
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        if (entry->kind == MAPPING_OBJECT) {
            return true;
        }
    }
    return false;
}

uint32_t objects_prepare_change(struct inode_key key) {
    if (find(key) == 0 || !runtime_is_recording()) {
        return 0;
    }
    arena_lock(ARENA);
    uint32_t tag = find(key);
    if (tag != 0) {
        join_mappers(tag);
    }
    arena_unlock(ARENA);
    return tag;
}

void objects_announce_change(uint32_t tag, uint64_t start, uint64_t end) {
    if (tag != 0 && start < end) {
        object_of(tag)->was_written = true;
        post_to_mappers(tag, page_down(start), page_up(end));
    }
}

static uint32_t space_of(uint32_t tid) {
    FOR_EACH_THREAD(thread) {
        if (thread->tid == tid || thread->process->pid == tid) {
            return runtime.space_index;
        }
    }
    for (uint32_t slot = 0; slot < ARENA->space_limit; slot++) {
        const struct space *space = &ARENA->spaces[slot];
        /* Signal 0 only asks whether the thread is of that process. */
        long answer = ARENA->space_in_use[slot] && space->group != NO_SLOT
                          ? sys(SYS_tgkill, space->pid, tid, 0)
                          : -ESRCH;
        if (answer == 0 || answer == -EPERM) {
            return slot;
        }
    }
    return NO_SLOT;
}

uint32_t objects_prepare_remote_write(uint32_t tid) {
    uint32_t slot = runtime_is_recording() ? space_of(tid) : NO_SLOT;
    if (slot != NO_SLOT) {
        arena_lock(ARENA);
        while (join(slot)) {
        }
        arena_unlock(ARENA);
    }
    return slot;
}

void objects_announce_remote_write(uint32_t space, uint64_t address, uint64_t size) {
    if (space != NO_SLOT && ARENA->spaces[space].group == runtime.space->group) {
        post_change(&ARENA->spaces[space], &(struct object_change){OWN_MEMORY, address, address + size});
    }
}

static void record_change(struct mapping *entry, const struct object_change *change) {
    uint64_t start = max_u64(change->start, entry->offset);
    uint64_t end = min_u64(change->end, entry->offset + (entry->end - entry->start));
    if (change->object == OWN_MEMORY) {
        struct mapping part = mapping_clip(entry, change->start, change->end);
        event_add_write(part.start, part.end - min_u64(part.start, part.end));
        entry->flags |= part.start < part.end ? MAPPING_WAS_WRITABLE : 0;
    } else if (change->object == ANY_WRITTEN_OBJECT && objects_was_written(entry->tag)) {
        mappings_record_contents(entry);
    } else if (change->object == entry->tag && start < end) {
        uint64_t shift = entry->start - entry->offset;
        struct mapping part = mapping_clip(entry, start + shift, end + shift);
        mappings_record_contents(&part);
    }
}

/* A read-only view was recorded as a copy of the file, which no longer does once somebody can write to it. */
static void turn_copies_into_views(void) {
    for (size_t index = 0; index < mappings.count; index++) {
        struct mapping view = mappings.entries[index];
        if ((view.flags & MAPPING_IS_SHARED) && view.kind != MAPPING_OBJECT && objects_id(view.tag) != 0) {
            view.kind = MAPPING_OBJECT;
            view.id = objects_id(view.tag);
            view.flags &= (uint16_t)~MAPPING_IS_COPIED;
            mappings_add(&view, false);
            index = address_map_index(&mappings, view.start);
        }
    }
}

bool objects_have_changed(void) {
    return runtime.space->change_count != 0 || runtime.space->shared_memory_unknown;
}

void objects_record_changes(void) {
    struct space *space = runtime.space;
    if (!objects_have_changed()) {
        return;
    }
    bool is_unknown = atomic_exchange(&space->shared_memory_unknown, false);
    turn_copies_into_views();
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        if (is_unknown && entry->kind == MAPPING_OBJECT) {
            mappings_record_contents(entry);
            continue;
        }
        for (uint32_t index = 0; index < space->change_count; index++) {
            record_change(entry, &space->changes[index]);
        }
    }
    space->change_count = 0;
    space->has_lost_changes = false;
}
