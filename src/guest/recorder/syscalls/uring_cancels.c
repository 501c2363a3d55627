#include "guest/recorder/syscalls/uring_cancels.h"

#include <errno.h>

static int32_t cancel_all(const struct uring_handle *handle, const struct sync_cancel *terms, uint64_t name) {
    struct sync_cancel one = {
        .fd = terms->fd, .flags = terms->flags & ~(uint32_t)CANCEL_ALL, .opcode = terms->opcode};
    int32_t count = 0;
    for (const struct request *request = handle->ring->requests.first; request != NULL;
         request = request->next) {
        if (request->user_data == name) {
            one.addr = request->ticket;
            const int64_t result = uring_handles_register(handle, REGISTER_SYNC_CANCEL, &one);
            count += result == 0 || result == -ETIME;
        }
    }
    return count;
}

int32_t uring_cancels_aim(const struct uring_handle *handle, const struct request *self,
                          const struct sync_cancel *terms, uint64_t *name) {
    if ((terms->flags & (CANCEL_FD | CANCEL_ANY | CANCEL_OP)) && !(terms->flags & CANCEL_USERDATA)) {
        return 0;
    }
    if (terms->flags & CANCEL_ALL) {
        return cancel_all(handle, terms, *name);
    }
    struct request *target = NULL;
    for (struct request *request = handle->ring->requests.first; request != NULL; request = request->next) {
        if (request != self && request->user_data == *name &&
            (target == NULL || target->is_being_cancelled)) {
            target = request;
        }
    }
    if (target != NULL) {
        target->is_being_cancelled = true;
        *name = target->ticket;
    }
    return 0;
}
