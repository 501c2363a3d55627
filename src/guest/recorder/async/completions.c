#include "guest/recorder/async/completions.h"

#include <errno.h>

/* Completions are written to the view this many at a time. */
#define RUN_LENGTH 64

static uint32_t kernel_tail(const struct uring *ring) {
    bool has_view = ring->views[VIEW_SQ].size != 0 || ring->views[VIEW_CQ].size != 0;
    return has_view ? *uring_kernel_word(ring, ring->layout.cq_off.tail) : ring->reaped;
}

bool completions_are_ready(const struct uring *ring) {
    const struct uring_status status = uring_kernel_status(ring);
    return kernel_tail(ring) != ring->reaped || status.head != ring->shown.head ||
           status.flags != ring->shown.flags || status.dropped != ring->shown.dropped ||
           status.overflow != ring->shown.overflow;
}

uint32_t completions_unread(const struct uring *ring) {
    return ring->published - uring_view_word(ring, VIEW_CQ, ring->layout.cq_off.head);
}

static void retract_buffers(const struct uring *ring, const struct request *request) {
    struct buffer_group *group = provided_find(ring->groups, request->group);
    if (request->opcode == OP_PROVIDE_BUFFERS && request->pieces != NULL && group != NULL) {
        provided_retract(group, request->pieces->block);
    }
}

void completions_retract(struct uring *ring, struct request *request) {
    retract_buffers(ring, request);
    requests_remove(&ring->requests, request);
}

static void follow_buffers(const struct uring *ring, const struct request *request, struct cqe *cqe) {
    struct buffer_group *group = provided_find(ring->groups, request->group);
    if (cqe->flags & CQE_BUFFER) {
        uint32_t size = cqe->res > 0 ? (uint32_t)cqe->res : 0;
        if ((group == NULL || !provided_deliver(group, (uint16_t)(cqe->flags >> CQE_BUFFER_SHIFT), size)) &&
            size > 0) {
            cqe->res = -EFAULT;
        }
    } else if (cqe->res < 0) {
        retract_buffers(ring, request);
    } else if (request->opcode == OP_REMOVE_BUFFERS && group != NULL) {
        provided_withdraw(group, (uint32_t)cqe->res);
    }
}

/* Turns the kernel's completion into the program's. Returns false if it is to get none. */
static bool translate(struct uring *ring, struct cqe *cqe) {
    struct request *request = requests_find(cqe->user_data);
    if (request == NULL) {
        return true;
    }
    cqe->user_data = request->user_data;
    if (!(cqe->flags & CQE_NOTIF)) {
        follow_buffers(ring, request, cqe);
        if (request->opening != NULL && cqe->res >= 0) {
            uint32_t slot = request->opening->slot;
            uring_note_opening(ring, slot == FILE_INDEX_ALLOC ? (uint32_t)cqe->res : slot, request->opening);
        }
        cqe->res = (int32_t)requests_deliver(request, cqe->res);
        cqe->res += cqe->res >= 0 ? request->cancelled : 0;
    }
    if (cqe->flags & CQE_MORE) {
        return true;
    }
    bool is_skipped = request->skips_success && cqe->res >= 0 && (uint64_t)cqe->res >= request->full_result;
    requests_remove(&ring->requests, request);
    ring->skipped += is_skipped;
    return !is_skipped;
}

/* Delivers up to `tail`, or as many as lie together in the view. */
static void deliver_run(struct uring *ring, uint32_t tail) {
    const uint32_t mask = ring->layout.cq_entries - 1;
    const uint64_t size = uring_cqe_bytes(ring);
    const uint32_t first = ring->published & mask;
    struct cqe run[2 * RUN_LENGTH];
    uint32_t count = 0;
    while (ring->reaped != tail && count < RUN_LENGTH && first + count <= mask) {
        const struct cqe *from =
            as_pointer(ring->queues.start + ring->layout.cq_off.cqes + (ring->reaped++ & mask) * size);
        struct cqe *to = run + count * (size / sizeof *run);
        for (size_t part = 0; part < size / sizeof *run; part++) {
            to[part] = from[part];
        }
        count += translate(ring, to);
    }
    uring_write_view(ring, VIEW_CQ, ring->layout.cq_off.cqes + first * size, run, count * size);
    ring->published += count;
}

static void show(const struct uring *ring, enum uring_view view, uint32_t offset, uint32_t *shown,
                 uint32_t value) {
    if (*shown != value) {
        *shown = value;
        uring_write_view(ring, view, offset, shown, sizeof *shown);
    }
}

void completions_deliver(struct uring *ring) {
    const struct uring_params *layout = &ring->layout;
    uint32_t shown_tail = ring->published;
    for (uint32_t tail = kernel_tail(ring); ring->reaped != tail;) {
        deliver_run(ring, tail);
    }
    show(ring, VIEW_CQ, layout->cq_off.tail, &shown_tail, ring->published);
    const struct uring_status status = uring_kernel_status(ring);
    show(ring, VIEW_SQ, layout->sq_off.head, &ring->shown.head, status.head);
    show(ring, VIEW_SQ, layout->sq_off.flags, &ring->shown.flags, status.flags);
    show(ring, VIEW_SQ, layout->sq_off.dropped, &ring->shown.dropped, status.dropped);
    show(ring, VIEW_CQ, layout->cq_off.overflow, &ring->shown.overflow, status.overflow);
    uring_forward(ring);
}
