#include "guest/recorder/base/ring.h"

#include "guest/recorder/base/failure.h"
#include "guest/recorder/base/messages.h"

#define WAKE_SUPERVISOR_EVERY (RING_BYTES / 4)
#define PREFETCH_DISTANCE (4UL * CACHE_LINE_BYTES)

static struct ring *ring;
static uint8_t *bytes_of_ring;
static uint64_t position;
static uint64_t limit; /* the position up to which the ring is known to be free and unbroken */

void ring_leave_mailbox(void) {
    uint64_t timestamp = MAILBOX->last_timestamp;
    if (!runtime_allocate(MAILBOX_START, RINGS_START - MAILBOX_START)) {
        runtime_fail("it is out of memory");
    }
    runtime_reserve(RINGS_START, SEGMENTS_END);
    MAILBOX->last_timestamp = timestamp;
    limit = position = 0;
}

void ring_open(void) {
    if (runtime.is_orphan) {
        ring_leave_mailbox();
    }
    ring = &MAILBOX->rings[runtime.slot];
    bytes_of_ring = mailbox_ring_bytes(MAILBOX, runtime.slot);
    limit = position = ring->written;
    runtime.epoch = ring->epoch;
    ring->has_started = true;
}

/* Moves the limit on. Returns false if the recording has ended. */
static bool make_room(void) {
    if (position - ring->drained >= WAKE_SUPERVISOR_EVERY) {
        ring->written = position;
        arena_ring_bell(&ARENA->drain_bell);
    }
    while (runtime_is_recording()) {
        limit = min_u64(ring->drained + RING_BYTES, align_up(position + 1, WAKE_SUPERVISOR_EVERY));
        if (limit > position) {
            return true;
        }
        ring->writer_waiting = true;
        if (ring->drained + RING_BYTES == position) {
            messages_await_supervisor(&ring->writer_waiting, true);
        }
    }
    limit = position;
    return false;
}

void ring_put(const void *bytes, uint64_t size) {
    const uint8_t *from = bytes;
    while (size > 0 && (position < limit || make_room())) {
        uint64_t part = min_u64(size, limit - position);
        uint8_t *to = bytes_of_ring + position % RING_BYTES;
        if (!guarded_copy(to, from, part)) {
            memset(to, 0, part); /* an outsider has just cut the file short */
        }
        position += part;
        from += part;
        size -= part;
    }
}

/* Inline, so that bytes of a known size are copied by a few moves. */
inline __attribute__((always_inline)) void ring_put_fixed(const void *bytes, size_t size) {
    if (limit - position >= size) {
        memcpy(bytes_of_ring + position % RING_BYTES, bytes, size);
        position += size;
    } else {
        ring_put(bytes, size);
    }
}

void ring_publish(void) {
    atomic_store_explicit(&ring->written, position, memory_order_release);
    /* The supervisor's core was the last to read these lines, and the next locked instruction would wait for
     * them. */
    uint64_t ahead = position + PREFETCH_DISTANCE;
    __asm__("prefetchw %0" : : "m"(bytes_of_ring[ahead % RING_BYTES]));
    __asm__("prefetchw %0" : : "m"(bytes_of_ring[(ahead + CACHE_LINE_BYTES) % RING_BYTES]));
}

static void await_last_epoch(void) {
    for (uint32_t drained; (drained = ring->drained_epoch) != ring->epoch && runtime_is_recording();) {
        arena_ring_bell(&ARENA->drain_bell);
        messages_await_supervisor(&ring->drained_epoch, drained);
    }
}

void ring_enter_epoch(uint32_t epoch) {
    await_last_epoch();
    ring->epoch_start = position;
    ring->epoch = epoch;
}

void ring_flush(void) {
    await_last_epoch();
    while (ring->drained != position && runtime_is_recording()) {
        ring->writer_waiting = true;
        arena_ring_bell(&ARENA->drain_bell);
        messages_await_supervisor(&ring->writer_waiting, true);
    }
}
