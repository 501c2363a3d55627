#include "guest/recorder/async/async.h"

#include "guest/recorder/async/completions.h"
#include "guest/recorder/base/messages.h"
#include "guest/recorder/turns/events.h"

/* A write may be linked to a request that only the program can complete, so it is not awaited for ever. */
#define MAPPED_WRITE_PATIENCE (2 * SECOND)
#define MAPPED_WRITE_INTERVAL (20 * MICROSECOND)

bool async_poll(void) {
    bool is_ready = false;
    FOR_EACH_URING(ring) {
        if (uring_is_active(ring)) {
            uring_forward(ring);
            is_ready |= completions_are_ready(ring);
        }
    }
    FOR_EACH_AIO_CONTEXT(context) {
        if (aio_is_active(context)) {
            aio_forward(context);
            is_ready |= aio_is_ready(context);
        }
    }
    return is_ready;
}

void async_deliver(void) {
    FOR_EACH_URING(ring) {
        if (uring_is_active(ring) && completions_are_ready(ring)) {
            completions_deliver(ring);
        }
    }
    FOR_EACH_AIO_CONTEXT(context) {
        if (aio_is_active(context) && aio_is_ready(context)) {
            aio_deliver(context);
        }
    }
}

void async_catch_up(void) {
    if (async_poll()) {
        event_begin(STOP_SYSCALL_ENTRY, 0);
        async_deliver();
        event_commit();
    }
}

void async_await_mapped_writes(struct request_list *requests, void (*drive)(const void *),
                               const void *argument) {
    const uint64_t start = sys_clock(CLOCK_MONOTONIC);
    for (async_catch_up(); requests_change_mappings(requests); async_catch_up()) {
        uint64_t waited = sys_clock(CLOCK_MONOTONIC) - start;
        if (waited > MAPPED_WRITE_PATIENCE) {
            messages_warn(WARNING_LATE_MAPPED_WRITE, 0);
            return;
        }
        const struct timespec pause = sys_timespec(MAPPED_WRITE_INTERVAL + waited / 8);
        sys(SYS_nanosleep, &pause);
        if (drive != NULL) {
            drive(argument);
        }
    }
}

/* A child of vfork has descriptors of its own. */
void async_forget_descriptors(uint32_t first, uint32_t last) {
    FOR_EACH_URING(ring) {
        if ((uint32_t)ring->descriptor >= first && (uint32_t)ring->descriptor <= last &&
            !thread_current()->is_awaited) {
            ring->descriptor = -1;
        }
    }
    uring_collect();
}

void async_forget_range(uint64_t start, uint64_t end) {
    FOR_EACH_URING(ring) {
        uring_forget_range(ring, start, end);
    }
    uring_collect();
    FOR_EACH_AIO_CONTEXT(context) {
        uint64_t kernel = as_address(context->kernel);
        if ((start < context->view + context->size && end > context->view) ||
            (start < kernel + context->size && end > kernel)) {
            context->view = 0;
        }
    }
}

/* A child keeps its parent's rings, but no context. */
void async_after_fork(void) {
    FOR_EACH_URING(ring) {
        ring->is_inherited = true;
        ring->is_submitting = false;
        ring->callers = 0;
    }
    FOR_EACH_AIO_CONTEXT(context) {
        if (aio_is_active(context)) {
            sys(SYS_munmap, context->kernel, context->size);
        }
        context->kernel = NULL;
        context->callers = 0;
    }
    aio_collect();
}

void async_end_process(void) {
    async_deliver();
    bool is_printing = false;
    FOR_EACH_URING(ring) {
        is_printing |= uring_is_active(ring) && requests_print(&ring->requests);
    }
    FOR_EACH_AIO_CONTEXT(context) {
        is_printing |= requests_print(&context->requests);
    }
    if (is_printing) {
        messages_warn(WARNING_UNFINISHED_OUTPUT, 0);
    }
}
