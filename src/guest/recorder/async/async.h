/* Asynchronous I/O, as the rest of the runtime sees it. The kernel completes requests whenever it likes, into
 * memory of the runtime's. The program sees a completion only once it has been delivered, as effects of an
 * event. */
#pragma once

#include "guest/recorder/async/aio.h"
#include "guest/recorder/async/uring.h"

static inline bool async_is_used(void) {
    return __builtin_expect(urings != NULL || aio_contexts != NULL, false);
}

/* Tells the kernel what the program has done to its rings, and returns whether there is anything to deliver.
 */
bool async_poll(void);

/* Adds that to the open event. */
void async_deliver(void);

/* Does both, in an event of its own, for a thread that is at a syscall. */
void async_catch_up(void);

/* Keeps the token until the kernel has done with the mapped files that the requests change. `drive`, if
 * given, makes it get on with them. */
void async_await_mapped_writes(struct request_list *requests, void (*drive)(const void *),
                               const void *argument);

/* These say that the program is closing descriptors, has lost mappings, is a new child, or is ending. */
void async_forget_descriptors(uint32_t first, uint32_t last);
void async_forget_range(uint64_t start, uint64_t end);
void async_after_fork(void);
void async_end_process(void);
