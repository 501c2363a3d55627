#include "guest/recorder/memory/objects.h"

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/threads.h"
#include "guest/recorder/turns/events.h"
#include "guest/recorder/turns/turn.h"

static const struct object *object_of(uint32_t tag) {
    return &TABLES->objects[tag - 1];
}

/* The first slot from `slot` on whose space maps an object, or NO_SLOT. */
static uint32_t next_mapper(uint32_t tag, uint32_t slot) {
    for (; slot < TABLES->space_limit; slot++) {
        if (TABLES->spaces[slot].group != NO_SLOT && sharing_maps(&ARENA->sharing[slot], tag)) {
            return slot;
        }
    }
    return NO_SLOT;
}

static bool is_in_our_group(uint32_t slot) {
    return TABLES->spaces[slot].group == TABLES->spaces[runtime.slot].group;
}

/* Returns false if it had nothing to do. */
static bool join(uint32_t slot) {
    if (is_in_our_group(slot)) {
        return false;
    }
    event_begin(STOP_SYSCALL_ENTRY, 0);
    event_commit();
    MESSAGES_ASK(MESSAGE_JOIN, .value = slot);
    /* Not the reply, which is lost if the recording ends meanwhile. */
    if (turn_of(thread_current())->group == &ARENA->groups[TABLES->spaces[runtime.slot].group % MAX_SPACES]) {
        return false;
    }
    turn_pass(TO_NEW_GROUP);
    return true;
}

static void join_mappers(uint32_t tag) {
    for (uint32_t slot = next_mapper(tag, 0); slot != NO_SLOT;) {
        slot = next_mapper(tag, join(slot) ? 0 : slot + 1); /* anything may have changed meanwhile */
    }
}

static struct object_change united(const struct object_change *a, const struct object_change *b) {
    return (struct object_change){a->object, min_u64(a->start, b->start), max_u64(a->end, b->end)};
}

/* A change is merged with the nearest if they touch, or if there is no room. */
static void post_change(struct space_sharing *sharing, const struct object_change *change) {
    uint32_t count = (uint32_t)min_u64(sharing->change_count, MAX_CHANGES - 1);
    struct object_change *nearest = NULL;
    uint64_t least_gap = UINT64_MAX;
    for (struct object_change *other = sharing->changes; other < sharing->changes + count; other++) {
        uint64_t later_start = max_u64(other->start, change->start);
        uint64_t gap = later_start - min_u64(later_start, min_u64(other->end, change->end));
        if (other->object == change->object && gap < least_gap) {
            nearest = other;
            least_gap = gap;
        }
    }
    /* The last two places are kept for the kinds of change that can stand for all the others. */
    bool has_room = count < MAX_CHANGES - 2;
    if (nearest != NULL && (least_gap == 0 || !has_room)) {
        *nearest = united(nearest, change);
    } else if (has_room || change->object == OWN_MEMORY) {
        sharing->changes[count] = *change;
        sharing->change_count = count + 1;
    } else if (!sharing->has_lost_changes) {
        sharing->changes[count] = (struct object_change){.object = ANY_WRITTEN_OBJECT};
        sharing->change_count = count + 1;
        sharing->has_lost_changes = true;
    }
}

static void post_to_mappers(uint32_t tag, uint64_t start, uint64_t end) {
    const struct object_change change = {tag, start, end};
    for (uint32_t slot = next_mapper(tag, 0); slot != NO_SLOT; slot = next_mapper(tag, slot + 1)) {
        if (is_in_our_group(slot)) {
            post_change(&ARENA->sharing[slot], &change);
        }
    }
}

/* Most mappings are of a library that an earlier process had. Returns 0 if the supervisor is needed: to list
 * the object, to give it an id, or to see whether what was written to it still matters. */
static uint32_t enter_unaided(struct inode_key key, enum object_use use) {
    uint32_t tag = tables_find_object(TABLES, key);
    if (tag == 0) {
        return 0;
    }
    bool was_mapper = sharing_maps(runtime.sharing, tag);
    sharing_set_mapped(runtime.sharing, tag, true);
    if (object_of(tag)->is_listed && inode_keys_equal(object_of(tag)->key, key) &&
        (was_mapper || !objects_was_written(tag)) &&
        (use != OBJECT_SHARED_WRITABLE || objects_id(tag) != 0)) {
        return tag;
    }
    sharing_set_mapped(runtime.sharing, tag, was_mapper);
    return 0;
}

void objects_join_mappers(uint32_t tag) {
    join_mappers(tag);
    sharing_set_mapped(runtime.sharing, tag, true); /* another thread may have unmapped it meanwhile */
}

uint32_t objects_enter(struct inode_key key, enum object_use use) {
    uint32_t tag = runtime_is_recording() ? enter_unaided(key, use) : 0;
    if (tag == 0) {
        int64_t reply = MESSAGES_ASK(MESSAGE_MAP_OBJECT, .value = use, .key = key);
        tag = reply > 0 && reply <= MAX_OBJECTS ? (uint32_t)reply : 0;
    }
    if (use == OBJECT_PRIVATE || objects_id(tag) == 0) {
        return tag;
    }
    objects_join_mappers(tag);
    if (use == OBJECT_SHARED_WRITABLE) {
        post_to_mappers(tag, 0, 0); /* for those that have it as a copy */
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
    sharing_set_mapped(runtime.sharing, tag, false);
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

bool objects_has_unknown_contents(const struct mapping *mapping) {
    return mapping_kind_has_object(mapping->kind) || (mapping->flags & MAPPING_IS_COPIED) ||
           objects_was_written(mapping->tag);
}

bool objects_share_memory(void) {
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        if (mapping_kind_has_object(entry->kind)) {
            return true;
        }
    }
    return false;
}

uint32_t objects_prepare_change(struct inode_key key) {
    uint32_t tag = tables_find_object(TABLES, key);
    if (tag == 0 || !runtime_is_recording() || next_mapper(tag, 0) == NO_SLOT) {
        return 0;
    }
    join_mappers(tag);
    return tag;
}

void objects_announce_change(uint32_t tag, uint64_t start, uint64_t end) {
    if (tag == 0 || start >= end) {
        return;
    }
    if (!object_of(tag)->was_written) {
        MESSAGES_ASK(MESSAGE_WROTE_OBJECT, .value = tag);
    }
    post_to_mappers(tag, page_down(start), page_up(end));
}

static uint32_t space_of(uint32_t tid) {
    FOR_EACH_THREAD(thread) {
        if (thread->tid == tid || thread->process->pid == tid) {
            return runtime.slot;
        }
    }
    int64_t slot = MESSAGES_ASK(MESSAGE_FIND_SPACE, .value = tid);
    return slot >= 0 && slot < MAX_SPACES ? (uint32_t)slot : NO_SLOT;
}

uint32_t objects_prepare_remote_write(uint32_t tid) {
    uint32_t slot = runtime_is_recording() ? space_of(tid) : NO_SLOT;
    while (slot != NO_SLOT && join(slot)) {
    }
    return slot;
}

void objects_announce_remote_write(uint32_t space, uint64_t address, uint64_t size) {
    if (space != NO_SLOT && is_in_our_group(space)) {
        post_change(&ARENA->sharing[space], &(struct object_change){OWN_MEMORY, address, address + size});
    }
}
