/* How a call names a ring: by a descriptor, or by a place among those that the thread has registered. */
#pragma once

#include "guest/recorder/async/uring.h"

struct uring_handle {
    struct uring *ring; /* NULL if it is none of this address space's */
    uint32_t descriptor;
    bool is_registered;
};

/* Between these the ring stays, even if the token is given up. */
struct uring_handle uring_handles_open(uint64_t descriptor, bool is_registered);
void uring_handles_close(const struct uring_handle *handle);

/* These are calls of the runtime's own, which keep the token. */
int64_t uring_handles_enter(const struct uring_handle *handle, uint32_t count, uint32_t flags);
int64_t uring_handles_register(const struct uring_handle *handle, uint32_t opcode, const void *argument);

/* The kernel has registered the rings in the program's array. */
void uring_handles_note_rings(uint64_t updates, uint32_t count);

/* The same for an array of descriptors, which go into a ring's slots. */
void uring_handles_note_files(struct uring *ring, uint32_t first_slot, uint64_t descriptors, uint32_t count);
