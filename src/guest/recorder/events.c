#include "guest/recorder/events.h"

#include "guest/recorder/messages.h"
#include "guest/recorder/objects.h"
#include "guest/recorder/page_digests.h"
#include "guest/recorder/user_memory.h"

#define WAKE_SUPERVISOR_EVERY (RING_BYTES / 4)
#define CACHE_LINE_BYTES 64
#define PREFETCH_DISTANCE (4UL * CACHE_LINE_BYTES)

static uint8_t *ring;
static uint64_t position;
static uint64_t limit; /* the position up to which the ring is known to be free and unbroken */

void events_open_stream(void) {
    ring = runtime.is_orphan ? NULL : arena_ring(ARENA, runtime.space_index);
    position = runtime.space->written;
    limit = position;
}

/* Moves the limit on. Returns false if the recording has ended. */
static bool make_room(void) {
    struct space *space = runtime.space;
    if (position - space->drained >= WAKE_SUPERVISOR_EVERY) {
        space->written = position;
        arena_ring_bell(&ARENA->drain_bell);
    }
    while (runtime_is_recording()) {
        limit = min_u64(space->drained + RING_BYTES, align_up(position + 1, WAKE_SUPERVISOR_EVERY));
        if (limit > position) {
            return true;
        }
        space->writer_waiting = true;
        if (space->drained + RING_BYTES == position) {
            messages_await_supervisor(&space->writer_waiting, true);
        }
    }
    limit = position;
    return false;
}

static void put(const void *bytes, uint64_t size) {
    const uint8_t *from = bytes;
    while (size > 0 && (position < limit || make_room())) {
        uint64_t part = min_u64(size, limit - position);
        uint8_t *to = ring + position % RING_BYTES;
        if (!guarded_copy(to, from, part)) {
            memset(to, 0, part); /* an outsider has just cut the file short */
        }
        position += part;
        from += part;
        size -= part;
    }
}

/* Inline, so that a fixed part of known size is copied by a few moves. */
inline __attribute__((always_inline)) void event_add(enum record_type type, void *fixed, size_t fixed_size,
                                                     const void *tail, size_t tail_size) {
    static const uint64_t padding;
    *(struct record *)fixed = (struct record){type, (uint32_t)(fixed_size + tail_size)};
    if (limit - position >= fixed_size) {
        memcpy(ring + position % RING_BYTES, fixed, fixed_size);
        position += fixed_size;
    } else {
        put(fixed, fixed_size);
    }
    if (tail_size > 0) {
        put(tail, tail_size);
        put(&padding, -tail_size % sizeof padding);
    }
}

static inline __attribute__((always_inline)) void begin(struct thread *thread, enum event_stop stop,
                                                        int64_t result) {
    messages_check_supervisor();
    bool is_syscall = stop == STOP_SYSCALL || stop == STOP_SYSCALL_ENTRY;
    struct event_record event = {
        .number = ++ARENA->last_event,
        .time = ARENA->now,
        .result = result,
        .pid = thread->process->pid,
        .tid = thread->tid,
        .syscall = is_syscall ? (uint32_t)thread->registers.value[RAX] : 0,
        .stop = (uint8_t)stop,
    };
    event_describe_registers(&event, &thread->registers);
    EVENT_ADD(RECORD_EVENT, &event);
}

static void end(void) {
    struct record record;
    EVENT_ADD(RECORD_END, &record);
    atomic_store_explicit(&runtime.space->written, position, memory_order_release);
    /* The supervisor's core was the last to read these lines, and the next locked instruction would wait for
     * them. */
    __asm__("prefetchw %0" : : "m"(ring[(position + PREFETCH_DISTANCE) % RING_BYTES]));
    __asm__("prefetchw %0" : : "m"(ring[(position + PREFETCH_DISTANCE + CACHE_LINE_BYTES) % RING_BYTES]));
}

void event_begin(enum event_stop stop, int64_t result) {
    thread_current()->last_event_time = ARENA->now;
    begin(thread_current(), stop, result);
}

void event_begin_aside(struct thread *thread, enum event_stop stop, int64_t result) {
    begin(thread, stop, result);
}

void event_end_aside(void) {
    end();
}

void events_enter_epoch(uint32_t epoch) {
    struct space *space = runtime.space;
    for (uint32_t drained; (drained = space->drained_epoch) != space->epoch && runtime_is_recording();) {
        arena_ring_bell(&ARENA->drain_bell);
        messages_await_supervisor(&space->drained_epoch, drained);
    }
    space->epoch_start = position;
    space->epoch = epoch;
}

void event_end(void) {
    objects_record_changes();
    if (runtime_has_option(OPTION_AUDIT) && runtime_is_recording()) {
        page_digests_record(RECORD_AUDIT_PAGES);
        event_add_registers(RECORD_AUDIT_REGISTERS, ALL_REGISTERS);
    }
    end();
    thread_current()->is_at_event = true;
}

void event_add_value(enum record_type type, int64_t value) {
    struct value_record record = {.value = value};
    EVENT_ADD(type, &record);
}

void event_add_range(enum record_type type, uint64_t start, uint64_t end, uint64_t argument) {
    struct range_record record = {.start = start, .end = end, .argument = argument};
    if (start < end) {
        EVENT_ADD(type, &record);
    }
}

void event_add_registers(enum record_type type, uint32_t mask) {
    struct registers *registers = &thread_current()->registers;
    registers->value[FS_BASE] = registers_read_fs_base();
    uint64_t values[REGISTER_COUNT];
    size_t count = 0;
    for (unsigned index = 0; index < REGISTER_COUNT; index++) {
        if (mask & REGISTER_BIT(index)) {
            values[count++] = registers->value[index];
        }
    }
    struct registers_record record = {.mask = mask};
    event_add(type, &record, sizeof record, values, count * sizeof *values);
}

void event_add_signal(enum record_type type, const siginfo_t *info) {
    struct record record;
    event_add(type, &record, sizeof record, info, SIGINFO_BYTES);
}

void event_add_xstate(enum record_type type, const struct xstate *state) {
    struct record record;
    event_add(type, &record, sizeof record, state, ARENA->xstate.size);
}

void event_add_memory(enum record_type type, uint64_t address, uint64_t size) {
    size = user_readable(address, size);
    for (uint64_t done = 0; done < size; done += RECORD_MAX_PAYLOAD) {
        struct bytes_record record = {.address = address + done};
        event_add(type, &record, sizeof record, as_pointer(record.address),
                  min_u64(size - done, RECORD_MAX_PAYLOAD));
    }
}

void event_add_cloned_write(uint64_t address, uint64_t size, uint64_t offset) {
    size = user_readable(address, size);
    for (uint64_t done = 0; done < size; done += RECORD_MAX_PAYLOAD) {
        struct cloned_write_record record = {.address = address + done,
                                             .size = min_u64(size - done, RECORD_MAX_PAYLOAD),
                                             .offset = offset + done};
        record.hash = digest_bytes(as_pointer(record.address), record.size);
        EVENT_ADD(RECORD_CLONED_WRITE, &record);
    }
}

bool event_store(uint64_t address, const void *bytes, size_t size) {
    bool is_stored = user_write(address, bytes, size);
    event_add_write(address, size); /* a write that fails may still have begun */
    return is_stored;
}

void events_capture_xstate(struct xstate *state) {
    memset(state, 0, ARENA->xstate.size);
    xstate_save(state, ARENA->xstate.mask);
    xstate_normalise(&ARENA->xstate, state->bytes, ARENA->xstate.mask);
}
