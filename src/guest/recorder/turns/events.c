#include "guest/recorder/turns/events.h"

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/ring.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/turns/hooks.h"

THREAD_PART_STORAGE(past_of);

static bool is_aside; /* the open event */

/* Inline, so that a fixed part of known size is copied by a few moves. */
inline __attribute__((always_inline)) void event_add(enum record_type type, void *fixed, size_t fixed_size,
                                                     const void *tail, size_t tail_size) {
    static const uint64_t padding;
    *(struct record *)fixed = (struct record){type, (uint32_t)(fixed_size + tail_size)};
    ring_put_fixed(fixed, fixed_size);
    if (tail_size > 0) {
        ring_put(tail, tail_size);
        ring_put(&padding, -tail_size % sizeof padding);
    }
}

static inline __attribute__((always_inline)) uint64_t begin(struct thread *thread, enum event_stop stop,
                                                            int64_t result) {
    messages_check_supervisor();
    bool is_syscall = stop == STOP_SYSCALL || stop == STOP_SYSCALL_ENTRY;
    /* Each member is set by itself, as an initialiser would first clear them all by a slow instruction. */
    struct event_record event;
    event.number = ++ARENA->last_event;
    event.time = ARENA->now;
    event.result = result;
    event.pid = thread->process->outer_pid;
    event.tid = thread->outer_tid;
    event.syscall = is_syscall ? (uint32_t)thread->registers.value[RAX] : 0;
    event.stop = (uint8_t)stop;
    event.is_legacy = false;
    if (is_syscall && thread->legacy_call != NULL) {
        event.is_legacy = true;
        event.syscall = thread->legacy_call->number;
    }
    event_describe_registers(&event, &thread->registers);
    EVENT_ADD(RECORD_EVENT, &event);
    if (!is_aside) {
        thread->process->last_event = event.number;
        thread->process->last_event_time = event.time;
    }
    return event.number;
}

void event_begin(enum event_stop stop, int64_t result) {
    thread_current()->last_event_time = ARENA->now;
    const uint64_t number = begin(thread_current(), stop, result);
    if (stop == STOP_START) {
        *past_of(thread_current()) = (struct thread_past){.first_event = number};
    }
}

void event_begin_aside(struct thread *thread, enum event_stop stop, int64_t result) {
    is_aside = true;
    begin(thread, stop, result);
}

void event_commit(void) {
    if (!is_aside) {
        if (runtime_has_outside_changes()) {
            turn_hooks->record_outside_changes();
        }
        if (runtime_has_option(OPTION_AUDIT) && runtime_is_recording()) {
            turn_hooks->record_audit();
        }
        thread_current()->is_at_event = true;
    }
    is_aside = false;
    struct record record;
    EVENT_ADD(RECORD_END, &record);
    ring_publish();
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
    registers_read_bases(registers);
    uint64_t values[REGISTER_COUNT];
    size_t count = 0;
    for (uint32_t left = mask; left != 0; left &= left - 1) {
        values[count++] = registers->value[__builtin_ctz(left)];
    }
    struct registers_record record = {.mask = mask};
    event_add(type, &record, sizeof record, values, count * sizeof *values);
}

void event_add_signal(enum record_type type, const siginfo_t *info) {
    struct record record;
    event_add(type, &record, sizeof record, info, SIGINFO_BYTES);
    if (type == RECORD_SIGNAL) {
        past_of(thread_current())->signal = *info;
    }
}

void event_add_xstate(enum record_type type, const struct xstate *state) {
    struct record record;
    event_add(type, &record, sizeof record, state, TABLES->xstate.size);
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
    memset(state, 0, TABLES->xstate.size);
    xstate_save(state, TABLES->xstate.mask);
    xstate_normalise(&TABLES->xstate, state->bytes, TABLES->xstate.mask);
}
