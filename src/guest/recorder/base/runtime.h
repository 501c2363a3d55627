/* The runtime's state for one address space. It is guarded by the run token. */
#pragma once

#include "core/channel/arena.h"
#include "core/channel/mailbox.h"

#define TABLES ((const struct tables *)TABLES_START)
#define ARENA ((struct arena *)ARENA_START)
#define MAILBOX ((struct mailbox *)MAILBOX_START)

struct runtime {
    uint32_t slot; /* of its space */
    /* A child that the supervisor will never hear of. It has no slot, and a group of its own. */
    bool is_orphan;
    bool has_tracee; /* so it may have no optional patches */
    struct space_sharing *sharing;
    uint32_t epoch;        /* in which it last took a snapshot, began, or could do neither */
    _Atomic uint64_t work; /* the processor time that its threads have had since then */
    uint32_t thread_count; /* of all the processes in the space */
    uint64_t program_break;
    uint32_t first_key_rights;
};

extern struct runtime runtime __attribute__((visibility("hidden")));

/* Until this is false, a thread that is outside the runtime may come back. The supervisor reads it. */
extern bool runtime_holds_program __attribute__((visibility("hidden")));

/* Whether it has any of them. */
static inline bool runtime_has_option(uint32_t options) {
    return (TABLES->options & options) != 0;
}

static inline bool runtime_has_lost_supervisor(void) {
    return (TABLES->supervisor & FUTEX_OWNER_DIED) != 0;
}

static inline bool runtime_is_closed(void) {
    return TABLES->is_closed || runtime_has_lost_supervisor();
}

/* Once this is false the runtime goes on serving the program, and writes nothing down. */
static inline bool runtime_is_recording(void) {
    return !runtime.is_orphan && !runtime_is_closed();
}

/* Whether it is time to leave a process that was attached to. */
static inline bool runtime_is_departing(void) {
    return runtime_has_option(OPTION_ATTACHED) && runtime_is_closed();
}

/* Whether an epoch has begun in which this space has no snapshot. */
static inline bool runtime_owes_snapshot(void) {
    return runtime.epoch != TABLES->epoch;
}

/* Whether something has changed under this space's mappings. If so, the program may not run before the next
 * event, which records it. */
static inline bool runtime_has_outside_changes(void) {
    return runtime.sharing->change_count != 0 || runtime.sharing->shared_memory_unknown;
}

static inline bool runtime_reserves(uint64_t start, uint64_t end) {
    return start < RESERVED_END && end > RESERVED_START;
}

/* Gives the only thread of a new address space its slot, or with NO_SLOT makes it an orphan. */
void runtime_use_slot(uint32_t slot);

/* Make part of the reserved range usable, and unusable. */
bool runtime_allocate(uint64_t address, uint64_t size);
void runtime_reserve(uint64_t start, uint64_t end);
