/* A replica's memory. Nothing in it is executable, since only translations run. It need only be at least as
 * accessible as it was while recording, for the trace says where the program faulted. */
#pragma once

#include "host/replay/engine/replica.h"

bool memory_map(struct replica *replica, const struct map_record *record);
bool memory_unmap(struct replica *replica, uint64_t start, uint64_t end);
bool memory_protect(struct replica *replica, uint64_t start, uint64_t end, uint8_t protection);
bool memory_discard(struct replica *replica, uint64_t start, uint64_t end);
bool memory_move(struct replica *replica, uint64_t start, uint64_t end, uint64_t destination);

/* These two pay no heed to protection. */
bool memory_write(struct replica *replica, uint64_t address, const void *bytes, size_t size);
bool memory_patch(struct replica *replica, const struct patch_record *record);

/* Returns how many bytes are mapped and readable. */
size_t memory_read(const struct replica *replica, uint64_t address, void *bytes, size_t size);

/* Turns bytes that have been read back into what they were before the recorder patched them. */
void memory_undo_patches(const struct replica *replica, uint64_t address, uint8_t *bytes, size_t size);

bool memory_is_patched(const struct replica *replica, uint64_t address);

/* Makes the page of an address fault for the time being, or lets it be again. */
bool memory_hide_page(struct replica *replica, uint64_t address, bool is_hidden);

static inline bool mapping_is_stable_code(const struct mapping *mapping) {
    return mapping->kind == MAPPING_FILE && (mapping->protection & PROT_EXEC) &&
           !(mapping->flags & MAPPING_IS_DIRTY);
}
