/* Writes events to this address space's ring. The caller holds the token, and the supervisor sees an event
 * only when it is whole, unless it outgrows the ring. */
#pragma once

#include <signal.h>

#include "guest/recorder/base/thread.h"

/* What a snapshot says of a thread's earlier events. */
struct thread_past {
    uint64_t first_event;
    siginfo_t signal;
};

THREAD_PART(struct thread_past, past_of);

/* Describes the calling thread's registers as they are. For a syscall, rax is still its number. */
void event_begin(enum event_stop stop, int64_t result);

/* The one way to finish an event, however it was begun. */
void event_commit(void);

/* For a snapshot or a milestone. A replay may skip those, so they must not be the only ones to tell of a
 * change. */
void event_begin_aside(struct thread *thread, enum event_stop stop, int64_t result);

/* Adds a record. The header of `fixed` is filled in here. */
void event_add(enum record_type type, void *fixed, size_t fixed_size, const void *tail, size_t tail_size);

#define EVENT_ADD(type, record) event_add(type, record, sizeof *(record), NULL, 0)

void event_add_value(enum record_type type, int64_t value);
void event_add_range(enum record_type type, uint64_t start, uint64_t end, uint64_t argument);
void event_add_registers(enum record_type type, uint32_t mask);
void event_add_signal(enum record_type type, const siginfo_t *info);
void event_add_xstate(enum record_type type, const struct xstate *state);

/* Adds as much of the program's memory as can be read. */
void event_add_memory(enum record_type type, uint64_t address, uint64_t size);

static inline void event_add_write(uint64_t address, uint64_t size) {
    event_add_memory(RECORD_WRITE, address, size);
}

/* The same for bytes that are in the trace's reads already. */
void event_add_cloned_write(uint64_t address, uint64_t size, uint64_t offset);

/* Writes to the program's memory, and adds that as an effect. */
bool event_store(uint64_t address, const void *bytes, size_t size);

/* The program's vector registers, normalised. */
void events_capture_xstate(struct xstate *state);
