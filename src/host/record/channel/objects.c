#include "host/record/channel/objects.h"

static bool has_mapper(const struct segments *segments, uint32_t tag) {
    for (uint32_t slot = 0; slot < segments->tables->space_limit; slot++) {
        if (segments->tables->spaces[slot].group != NO_SLOT &&
            sharing_maps(&segments->arena->sharing[slot], tag)) {
            return true;
        }
    }
    return false;
}

/* Starts the object afresh, unless it has a mapper. */
static bool renew(const struct segments *segments, uint32_t tag, struct inode_key key) {
    struct object *object = &segments->tables->objects[tag - 1];
    bool is_free = !atomic_exchange(&object->is_listed, false) || !has_mapper(segments, tag);
    if (is_free) {
        object->key = key;
        object->id = 0;
        object->was_written = false;
    }
    object->is_listed = true;
    return is_free;
}

uint32_t objects_list(struct objects *objects, struct inode_key key) {
    const struct segments *segments = objects->segments;
    key.inode = key.device == DEVICE_ANONYMOUS ? ++objects->last_anonymous : key.inode;
    uint32_t tag = tables_find_object(segments->tables, key);
    if (tag != 0) {
        renew(segments, tag, key);
    }
    /* A place that has never been used comes before one that is merely idle. */
    for (uint32_t step = 0; tag == 0 && step < 2 * OBJECT_PLACES; step++) {
        uint32_t place = tables_object_place(key, step % OBJECT_PLACES);
        if ((step >= OBJECT_PLACES || !segments->tables->objects[place - 1].is_listed) &&
            renew(segments, place, key)) {
            tag = place;
        }
    }
    return tag;
}

uint32_t objects_map(struct objects *objects, uint32_t space, struct inode_key key) {
    uint32_t tag = objects_list(objects, key);
    if (tag != 0) {
        sharing_set_mapped(&objects->segments->arena->sharing[space], tag, true);
    }
    return tag;
}

bool objects_make_writable(struct objects *objects, uint32_t tag) {
    struct object *object = &objects->segments->tables->objects[tag - 1];
    if (object->id != 0) {
        return false;
    }
    object->id = ++objects->last_id;
    return true;
}
