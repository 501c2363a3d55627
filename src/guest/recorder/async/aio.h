/* A context of Linux AIO. Its id is the address of its ring of completions, which programs may read for
 * themselves. So the program's id is that of a view: plain memory, which the runtime keeps in step with the
 * kernel's ring while it holds the token. */
#pragma once

#include <linux/aio_abi.h>

#include "guest/recorder/async/requests.h"

struct aio_ring {
    uint32_t id;
    uint32_t capacity;
    _Atomic uint32_t head;
    _Atomic uint32_t tail;
    uint32_t magic, compatible_features, incompatible_features, header_bytes;
    struct io_event events[];
};

struct aio_context {
    struct aio_context *next;
    struct aio_ring *kernel; /* NULL once it is being destroyed */
    uint64_t view;           /* 0 if that is not mapped */
    uint64_t size;           /* of both */
    uint32_t callers;        /* threads that are in a syscall on it */
    uint32_t head;           /* as the view was last seen or left */
    uint32_t tail;
    struct request_list requests;
};

extern struct aio_context *aio_contexts __attribute__((visibility("hidden")));

#define FOR_EACH_AIO_CONTEXT(item)                                                                           \
    for (struct aio_context *item /* NOLINT(bugprone-macro-parentheses) */ = aio_contexts; (item) != NULL;   \
         (item) = (item)->next)

static inline uint64_t aio_ring_bytes(const struct aio_ring *ring) {
    return page_up(sizeof *ring + ring->capacity * sizeof *ring->events);
}

/* Returns false without memory. */
bool aio_add(struct aio_ring *kernel, uint64_t view);

/* Returns NULL for an id that is not in use. */
struct aio_context *aio_find(uint64_t id);

/* Frees the contexts that have been destroyed. */
void aio_collect(void);

static inline bool aio_is_active(const struct aio_context *context) {
    return context->kernel != NULL && context->view != 0;
}

/* Tells the kernel which completions the program has taken from the view. */
void aio_forward(struct aio_context *context);

/* Whether the kernel has anything that the view lacks, and adding that to the open event. */
bool aio_is_ready(const struct aio_context *context);
void aio_deliver(struct aio_context *context);

/* Turns a completion that io_getevents has returned into the program's, in the open event. */
void aio_take(struct aio_context *context, struct io_event *event);
