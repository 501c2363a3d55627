#include "core/channel/tables.h"

/* The index slot that holds the identity, or the empty one where it belongs. */
static size_t file_slot(const struct tables *tables, const struct file_identity *identity) {
    size_t slot = digest_crc(identity->key.inode, identity->changed);
    for (;; slot++) {
        slot %= COUNT_OF(tables->file_index);
        uint32_t id = tables->file_index[slot];
        if (id == 0 || memcmp(&tables->files[id].identity, identity, sizeof *identity) == 0) {
            return slot;
        }
    }
}

uint32_t tables_find_file(const struct tables *tables, const struct file_identity *identity) {
    uint32_t id = tables->file_index[file_slot(tables, identity)];
    /* An empty slot may have been filled, with another file, since the search passed it. */
    return memcmp(&tables->files[id].identity, identity, sizeof *identity) == 0 ? id : 0;
}

void tables_publish_file(struct tables *tables, uint32_t id) {
    tables->file_index[file_slot(tables, &tables->files[id].identity)] = id;
}

uint32_t tables_object_place(struct inode_key key, uint32_t step) {
    return (uint32_t)((digest_crc(digest_crc(0, key.inode), key.device) + step) % MAX_OBJECTS) + 1;
}

uint32_t tables_find_object(const struct tables *tables, struct inode_key key) {
    for (uint32_t step = 0; step < OBJECT_PLACES; step++) {
        uint32_t tag = tables_object_place(key, step);
        if (inode_keys_equal(tables->objects[tag - 1].key, key)) {
            return tag;
        }
    }
    return 0;
}
