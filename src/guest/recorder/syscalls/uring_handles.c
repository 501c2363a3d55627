#include "guest/recorder/syscalls/uring_handles.h"

#include "guest/recorder/base/thread.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/async_data.h"

struct registered_rings {
    uint64_t inodes[REGISTERED_RINGS];
};

THREAD_PART(struct registered_rings, registered_rings_of);
THREAD_PART_STORAGE(registered_rings_of);

struct uring_handle uring_handles_open(uint64_t descriptor, bool is_registered) {
    struct uring_handle handle = {.descriptor = (uint32_t)descriptor, .is_registered = is_registered};
    if (!is_registered) {
        handle.ring = uring_of_descriptor(descriptor);
    } else if (handle.descriptor < REGISTERED_RINGS) {
        handle.ring = uring_of_inode(registered_rings_of(thread_current())->inodes[handle.descriptor]);
    }
    if (handle.ring != NULL) {
        handle.ring->callers++;
    }
    return handle;
}

void uring_handles_close(const struct uring_handle *handle) {
    if (handle->ring != NULL && --handle->ring->callers == 0 && handle->ring->descriptor < 0) {
        uring_collect();
    }
}

int64_t uring_handles_enter(const struct uring_handle *handle, uint32_t count, uint32_t flags) {
    return sys(SYS_io_uring_enter, handle->descriptor, count, 0,
               flags | (handle->is_registered ? ENTER_REGISTERED_RING : 0), 0, 0);
}

int64_t uring_handles_register(const struct uring_handle *handle, uint32_t opcode, const void *argument) {
    return sys(SYS_io_uring_register, handle->descriptor,
               opcode | (handle->is_registered ? REGISTER_USE_REGISTERED_RING : 0), argument, 1);
}

void uring_handles_note_rings(uint64_t updates, uint32_t count) {
    struct rsrc_update update;
    for (; count > 0 && user_read(&update, updates, SHORT_UPDATE_BYTES);
         count--, updates += SHORT_UPDATE_BYTES) {
        const struct uring *ring = uring_of_descriptor(update.data);
        registered_rings_of(thread_current())->inodes[update.offset % REGISTERED_RINGS] =
            ring != NULL ? ring->key.inode : 0;
    }
}

void uring_handles_note_files(struct uring *ring, uint32_t first_slot, uint64_t descriptors, uint32_t count) {
    int32_t descriptor;
    for (uint32_t index = 0;
         index < min_u64(count, MAX_REGISTERED_FILES) &&
         user_read(&descriptor, descriptors + index * sizeof descriptor, sizeof descriptor);
         index++) {
        if (descriptor != FILES_SKIP) {
            const struct written_file file = async_data_inspect(descriptor);
            uring_set_file(ring, first_slot + index, &file);
        }
    }
}
