/* The runtime's state for one address space. It is guarded by the run token. */
#pragma once

#include "core/channel/arena.h"

#define ARENA ((struct arena *)ARENA_START)

struct runtime {
    struct space *space;
    uint32_t space_index;
    /* A child that the supervisor will never hear of. Its space and group are its own. */
    bool is_orphan;
    uint32_t epoch;        /* in which it last took a snapshot, began, or could do neither */
    uint32_t thread_count; /* of all the processes in the space */
    uint64_t program_break;
    uint32_t first_key_rights;
};

extern struct runtime runtime __attribute__((visibility("hidden")));

/* Once this is false the runtime goes on serving the program, and writes nothing down. */
static inline bool runtime_is_recording(void) {
    return !runtime.is_orphan && !ARENA->closed;
}

static inline bool runtime_has_option(enum record_option option) {
    return (ARENA->options & option) != 0;
}

static inline bool runtime_reserves(uint64_t start, uint64_t end) {
    return start < RESERVED_END && end > RESERVED_START;
}

/* Gives the only thread of a new address space its slot in the arena, or with NO_SLOT makes it an orphan. */
void runtime_use_space(uint32_t space);

/* Does that for a runtime that has just been mapped, and sets up the rest of it. */
void runtime_start_space(uint32_t space);

/* Makes part of the reserved range usable. */
bool runtime_allocate(uint64_t address, uint64_t size);

/* Ends the process, when the runtime cannot go on. */
_Noreturn void runtime_fail(const char *reason);
