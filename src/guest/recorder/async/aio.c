#include "guest/recorder/async/aio.h"

#include <errno.h>

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/turns/events.h"

struct aio_context *aio_contexts;

bool aio_add(struct aio_ring *kernel, uint64_t view) {
    struct aio_context *context = heap_take(sizeof *context);
    if (context != NULL) {
        *context = (struct aio_context){aio_contexts, kernel, view, .size = aio_ring_bytes(kernel)};
        aio_contexts = context;
    }
    return context != NULL;
}

struct aio_context *aio_find(uint64_t id) {
    FOR_EACH_AIO_CONTEXT(context) {
        if (aio_is_active(context) && context->view == id) {
            return context;
        }
    }
    return NULL;
}

void aio_collect(void) {
    for (struct aio_context **link = &aio_contexts; *link != NULL;) {
        struct aio_context *context = *link;
        if (context->kernel == NULL && context->callers == 0) {
            *link = context->next;
            while (context->requests.first != NULL) {
                requests_remove(&context->requests, context->requests.first);
            }
            heap_give(context, sizeof *context);
        } else {
            link = &context->next;
        }
    }
}

static uint32_t slot_after(const struct aio_context *context, uint32_t slot) {
    return slot + 1 < context->kernel->capacity ? slot + 1 : 0;
}

void aio_forward(struct aio_context *context) {
    uint32_t head;
    if (!user_read(&head, context->view + offsetof(struct aio_ring, head), sizeof head) ||
        head == context->head) {
        return;
    }
    for (; context->head != head && context->head != context->tail;
         context->head = slot_after(context, context->head)) {
        struct request *request = requests_find(context->kernel->events[context->head].data);
        if (request != NULL) {
            requests_remove(&context->requests, request);
        }
    }
    context->kernel->head = context->head;
}

bool aio_is_ready(const struct aio_context *context) {
    return context->kernel->tail != context->tail || context->kernel->head != context->head;
}

/* A request stays until its completion is taken, as that may be seen both in the view and by io_getevents. */
static struct request *translate(struct io_event *event) {
    struct request *request = requests_find(event->data);
    if (request != NULL) {
        if (!request->is_delivered) {
            request->is_delivered = true;
            request->error = requests_deliver(request, event->res) != event->res ? EFAULT : 0;
            requests_drop_pieces(request);
        }
        event->data = request->user_data;
        event->obj = request->control_block;
        event->res = request->error != 0 ? -request->error : event->res;
    }
    return request;
}

void aio_deliver(struct aio_context *context) {
    aio_forward(context);
    const uint32_t ends[2] = {context->kernel->head, context->kernel->tail};
    for (; context->tail != ends[1]; context->tail = slot_after(context, context->tail)) {
        struct io_event event = context->kernel->events[context->tail];
        translate(&event);
        event_store(context->view + sizeof(struct aio_ring) + context->tail * sizeof event, &event,
                    sizeof event);
    }
    context->head = ends[0];
    event_store(context->view + offsetof(struct aio_ring, head), ends, sizeof ends);
}

void aio_take(struct aio_context *context, struct io_event *event) {
    struct request *request = translate(event);
    if (request != NULL) {
        requests_remove(&context->requests, request);
    }
}
