#include "guest/recorder/syscalls/uring_submissions.h"

#include "guest/recorder/async/async.h"
#include "guest/recorder/async/completions.h"
#include "guest/recorder/syscalls/call.h"
#include "guest/recorder/syscalls/uring_operations.h"
#include "guest/recorder/turns/turn.h"

static bool is_polled(const struct uring *ring) {
    return (ring->layout.flags & SETUP_SQPOLL) != 0;
}

static uint32_t place_of(const struct uring *ring, uint32_t number) {
    return number & (ring->layout.sq_entries - 1);
}

static struct sqe *kernel_entry(const struct uring *ring, uint32_t number) {
    return as_pointer(ring->sqes.start + place_of(ring, number) * uring_sqe_bytes(ring));
}

static uint32_t kernel_head(const struct uring *ring) {
    return *uring_kernel_word(ring, ring->layout.sq_off.head);
}

static void set_kernel_tail(struct uring *ring, uint32_t tail) {
    *uring_kernel_word(ring, ring->layout.sq_off.tail) = ring->submitted = tail;
}

/* An index that is out of range goes across as it is, for the kernel to count as dropped. */
static void copy_entry(const struct uring *ring, uint32_t number) {
    uint32_t index = place_of(ring, number);
    if (!(ring->layout.flags & SETUP_NO_SQARRAY)) {
        const uint64_t offset = ring->layout.sq_off.array + index * sizeof index;
        index = uring_view_word(ring, VIEW_SQ, offset);
        atomic_store_explicit(uring_kernel_word(ring, offset),
                              index < ring->layout.sq_entries ? place_of(ring, number) : index,
                              memory_order_relaxed);
    }
    uring_read_view(ring, VIEW_SQES, index * uring_sqe_bytes(ring), kernel_entry(ring, number),
                    uring_sqe_bytes(ring));
}

/* The runtime carries out a part of it at once, so the kernel must have what came before. */
static bool begins_batch(const struct sqe *sqe, const struct sqe *previous) {
    return sqe->opcode == OP_ASYNC_CANCEL && (sqe->op_flags & CANCEL_ALL) &&
           !(previous->flags & SQE_ANY_LINK);
}

/* Returns how many it has put in the kernel's queue, which has yet to be told. */
static uint32_t translate_batch(const struct uring_handle *handle, uint32_t limit, bool *changes_mappings) {
    struct uring *ring = handle->ring;
    const uint32_t first = ring->submitted;
    uint32_t count = 0;
    bool is_ordered = false;
    for (; count < limit; count++) {
        copy_entry(ring, first + count);
        if (count > 0 &&
            begins_batch(kernel_entry(ring, first + count), kernel_entry(ring, first + count - 1))) {
            break;
        }
        is_ordered |= (kernel_entry(ring, first + count)->flags & (SQE_ANY_LINK | SQE_IO_DRAIN)) != 0;
    }
    struct overlaps overlaps = {0};
    for (uint32_t index = 0; is_ordered && index < count; index++) {
        uring_operations_list_data(kernel_entry(ring, first + index), &overlaps);
    }
    for (uint32_t index = 0; index < count; index++) {
        *changes_mappings |= uring_operations_translate(handle, kernel_entry(ring, first + index), &overlaps);
    }
    overlaps_free(&overlaps);
    return count;
}

/* The kernel stops at an entry that it refuses. The rest are the program's again. */
static void take_back(struct uring *ring) {
    const uint32_t head = kernel_head(ring);
    for (uint32_t number = head; number != ring->submitted; number++) {
        struct request *request = requests_find(kernel_entry(ring, number)->user_data);
        if (request != NULL) {
            completions_retract(ring, request);
        }
    }
    set_kernel_tail(ring, head);
}

static int64_t send_batches(const struct uring_handle *handle, uint32_t count, uint32_t flags,
                            bool *changes_mappings) {
    struct uring *ring = handle->ring;
    int64_t sent = 0;
    do {
        const uint32_t batch = translate_batch(handle, count - (uint32_t)sent, changes_mappings);
        set_kernel_tail(ring, ring->submitted + batch);
        const int64_t result = uring_handles_enter(handle, batch, is_polled(ring) ? ENTER_SQ_WAKEUP : flags);
        if (!is_polled(ring)) {
            take_back(ring);
        }
        if (result != batch) {
            return result < 0 && sent == 0 ? result : sent + (result < 0 ? 0 : result);
        }
        sent += batch;
    } while (sent < count);
    return sent;
}

static void collect(const void *handle) {
    uring_handles_enter(handle, 0, ENTER_GETEVENTS);
}

int64_t uring_submissions_send(const struct uring_handle *handle, uint32_t count, uint32_t flags) {
    struct uring *ring = handle->ring;
    while (ring->is_submitting) {
        call_give_up_token();
        sys(SYS_sched_yield);
        turn_begin();
    }
    const uint32_t waiting = uring_view_word(ring, VIEW_SQ, ring->layout.sq_off.tail) - ring->submitted;
    const uint32_t room = ring->layout.sq_entries - (ring->submitted - kernel_head(ring));
    bool changes_mappings = false;
    ring->is_submitting = true;
    const int64_t result =
        send_batches(handle, (uint32_t)min_u64(min_u64(waiting, room), is_polled(ring) ? room : count), flags,
                     &changes_mappings);
    ring->is_submitting = false;
    if (changes_mappings) {
        async_await_mapped_writes(&ring->requests, collect, handle);
    }
    return is_polled(ring) && result >= 0 ? count : result;
}
