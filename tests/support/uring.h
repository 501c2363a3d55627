// Just enough to drive an io_uring. The native run of each test checks these declarations against the kernel.
#pragma once

#include "guest/recorder/async/uring_abi.h"
#include "support/mapping.h"

#include <stdatomic.h>

struct ring {
    int fd;
    struct uring_params layout;
    char *queues;
    struct sqe *entries;
    unsigned unsent;
};

static inline _Atomic uint32_t *ring_word(const struct ring *ring, uint32_t offset) {
    return (_Atomic uint32_t *)(ring->queues + offset);
}

// Linux 6.1 has all that the tests use.
static inline struct ring make_ring(unsigned size, uint32_t flags) {
    enum { FEAT_LINKED_FILE = 1 << 12 };
    struct ring ring = {.layout.flags = flags};
    ring.fd = (int)syscall(SYS_io_uring_setup, size, &ring.layout);
    skip_unless(ring.fd >= 0 && (ring.layout.features & FEAT_LINKED_FILE), "a recent io_uring");
    ring.queues = map_file(ring.fd, ring.layout.sq_off.array + size * sizeof(uint32_t), MAP_SHARED);
    ring.entries = map_checked(NULL, size * sizeof(struct sqe), READ_WRITE, MAP_SHARED, ring.fd, OFF_SQES);
    return ring;
}

// The entries are used in reverse order, so that the array of indexes matters.
static inline void queue(struct ring *ring, struct sqe entry) {
    const uint32_t tail = *ring_word(ring, ring->layout.sq_off.tail);
    const uint32_t index = ~tail % ring->layout.sq_entries;
    ring->entries[index] = entry;
    ring_word(ring, ring->layout.sq_off.array)[tail % ring->layout.sq_entries] = index;
    *ring_word(ring, ring->layout.sq_off.tail) = tail + 1;
    ring->unsent++;
}

#define QUEUE(ring, ...) queue(ring, (struct sqe){.opcode = __VA_ARGS__})
#define AT(pointer) ((uint64_t)(uintptr_t)(pointer))

static inline void submit(struct ring *ring, unsigned awaited) {
    const unsigned flags = ENTER_SQ_WAKEUP | (awaited > 0 ? ENTER_GETEVENTS : 0);
    CHECK(syscall(SYS_io_uring_enter, ring->fd, ring->unsent, awaited, flags, 0, 0) == ring->unsent);
    ring->unsent = 0;
}

static inline uint32_t unread(const struct ring *ring) {
    return *ring_word(ring, ring->layout.cq_off.tail) - *ring_word(ring, ring->layout.cq_off.head);
}

static inline struct cqe take(struct ring *ring) {
    while (ring->unsent > 0 || unread(ring) == 0) {
        submit(ring, 1);
    }
    const struct cqe *entries = (const struct cqe *)(ring->queues + ring->layout.cq_off.cqes);
    const struct cqe entry = entries[*ring_word(ring, ring->layout.cq_off.head) % ring->layout.cq_entries];
    ++*ring_word(ring, ring->layout.cq_off.head);
    return entry;
}

static inline void expect_completion(struct ring *ring, uint64_t name, int result) {
    const struct cqe entry = take(ring);
    CHECK(entry.user_data == name && entry.res == result);
}

// For two that may come in either order.
static inline void expect_both(struct ring *ring, uint64_t name, int result, uint64_t other_name,
                               int other_result) {
    const struct cqe first = take(ring);
    CHECK(first.user_data == name ? first.res == result
                                  : first.user_data == other_name && first.res == other_result);
    first.user_data == name ? expect_completion(ring, other_name, other_result)
                            : expect_completion(ring, name, result);
}

static inline long register_with(const struct ring *ring, unsigned opcode, const void *argument,
                                 unsigned count) {
    return syscall(SYS_io_uring_register, ring->fd, opcode, argument, count);
}
