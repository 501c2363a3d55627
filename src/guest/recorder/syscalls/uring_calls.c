#include "guest/recorder/syscalls/uring_calls.h"

#include <errno.h>
#include <sys/mman.h>

#include "guest/recorder/async/async.h"
#include "guest/recorder/async/completions.h"
#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/signal.h"
#include "guest/recorder/syscalls/uring_submissions.h"

static int64_t set_up(struct call *call, struct uring_params *params) {
    const int64_t descriptor = sys(SYS_io_uring_setup, call->argument[0], params);
    if (descriptor < 0) {
        return descriptor;
    }
    /* Before Linux 5.17 or so all rings have one inode, and cannot be told apart. */
    const bool is_recent = (params->features & FEAT_CQE_SKIP) != 0;
    params->features &= FEAT_KNOWN;
    int64_t error = is_recent ? buffers_store(call, call->argument[1], params, sizeof *params) : -ENOSYS;
    if (error == 0 && uring_add((int)descriptor, params)) {
        return descriptor;
    }
    if (!is_recent) {
        messages_warn(WARNING_REFUSED_SYSCALL, call->number);
    }
    sys(SYS_close, descriptor);
    return error != 0 ? error : -ENOMEM;
}

/* A view would stop working when the runtime left a process that was attached to. */
void perform_io_uring_setup(struct call *call) {
    struct uring_params params;
    if (runtime_has_option(OPTION_ATTACHED)) {
        call_refuse(call, ENOSYS);
    } else if (!user_read(&params, call->argument[1], sizeof params)) {
        call->result = -EFAULT;
    } else if (params.flags & ~(uint32_t)SETUP_KNOWN) {
        messages_warn(WARNING_ABSENT_SYSCALL, call->number);
        call->result = -EINVAL;
    } else {
        call->result = set_up(call, &params);
    }
}

static struct buffer_group *group_at(const struct uring *ring, uint64_t offset) {
    struct buffer_group *group =
        provided_find(ring->groups, (uint16_t)((offset & ~OFF_MMAP_MASK) >> OFF_PBUF_SHIFT));
    return (offset & OFF_MMAP_MASK) == OFF_PBUF_RING && group != NULL && group->is_mapped_by_program ? group
                                                                                                     : NULL;
}

bool uring_calls_divert_mapping(struct call *call) {
    uint64_t *argument = call->argument;
    const struct uring *ring =
        urings == NULL || (argument[3] & MAP_ANONYMOUS) ? NULL : uring_of_descriptor(argument[4]);
    if (ring == NULL) {
        return true;
    }
    const uint64_t offset = argument[5] & OFF_MMAP_MASK;
    if (offset != OFF_SQ_RING && offset != OFF_CQ_RING && offset != OFF_SQES &&
        group_at(ring, argument[5]) == NULL) {
        call->result = -EINVAL;
        return false;
    }
    call->is_view_of_ring = true;
    argument[3] = (argument[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE)) | MAP_PRIVATE | MAP_ANONYMOUS;
    return true;
}

void uring_calls_record_view(const struct call *call) {
    struct uring *ring = uring_of_descriptor(call->argument[4]);
    const struct area area = {call->mapping.start, call->mapping.end - call->mapping.start};
    const uint64_t offset = call->argument[5] & OFF_MMAP_MASK;
    if (offset == OFF_PBUF_RING) {
        group_at(ring, call->argument[5])->view = area.start;
    } else {
        uring_add_view(ring, (enum uring_view)(offset / OFF_CQ_RING), area);
    }
}

_Static_assert(VIEW_SQ == 0 && VIEW_CQ == 1 && VIEW_SQES == OFF_SQES / OFF_CQ_RING,
               "views are in the order of their offsets");

bool uring_calls_is_ring(uint64_t descriptor) {
    const int64_t result = sys(SYS_io_uring_enter, descriptor, 0, 0, 0, 0, 0);
    return result == 0 || result == -EBADFD;
}

static void wait_in_kernel(struct call *call) {
    struct getevents_arg extended;
    uint64_t *argument = call->argument;
    argument[1] = 0;
    argument[4] = call_original(4);
    if (!(argument[3] & ENTER_EXT_ARG)) {
        signal_wait_masked(call, &argument[4], argument[5]);
    } else if (argument[5] == sizeof extended && user_read(&extended, argument[4], sizeof extended)) {
        argument[4] = as_address(&extended);
        signal_wait_masked(call, &extended.sigmask, extended.sigmask_size);
    } else {
        call_perform(call);
    }
}

static bool has_enough(const struct call *call, const struct uring *ring) {
    async_catch_up();
    return completions_unread(ring) >= min_u64((uint32_t)call->argument[2], ring->layout.cq_entries);
}

/* The kernel counts the completions that the program has asked to skip, and may return too soon. */
static void await_completions(struct call *call, const struct uring *ring) {
    uint32_t skipped;
    do {
        skipped = ring->skipped;
        wait_in_kernel(call);
    } while (call->result == 0 && !has_enough(call, ring) && ring->skipped != skipped);
}

/* Submitting keeps the token, and waiting does not. A call that has submitted returns the count, come what
 * may. */
static void enter(struct call *call, const struct uring_handle *handle) {
    const uint32_t count = (uint32_t)call->argument[1];
    const uint32_t flags = (uint32_t)call->argument[3];
    int64_t sent = 0;
    if (count != 0 || (handle->ring->layout.flags & SETUP_SQPOLL)) {
        call->result = sent = uring_submissions_send(handle, count, flags & ENTER_GETEVENTS);
        bool is_done = !(flags & ENTER_SQ_WAIT) &&
                       (!(flags & ENTER_GETEVENTS) || (count != 0 && has_enough(call, handle->ring)));
        if (sent != count || is_done) {
            return;
        }
    }
    await_completions(call, handle->ring);
    call->result = sent != 0 ? sent : call->result;
}

void perform_io_uring_enter(struct call *call) {
    const uint32_t flags = (uint32_t)call->argument[3];
    const struct uring_handle handle =
        uring_handles_open(call->argument[0], (flags & ENTER_REGISTERED_RING) != 0);
    if (flags & ~(uint32_t)ENTER_KNOWN) {
        call->result = -EINVAL;
    } else if (handle.ring == NULL) {
        wait_in_kernel(call);
    } else if (!uring_claim(handle.ring)) {
        messages_warn(WARNING_SHARED_RING, 0);
        call->result = -EEXIST; /* as for a ring that has a single issuer */
    } else {
        enter(call, &handle);
    }
    uring_handles_close(&handle);
}
