#include "host/record/supervisor/stopped_writers.h"

#include "host/process/proc_status.h"

/* It needs its group's token before it can let go. */
static bool cannot_go_on(const struct segments *segments, const struct processes *processes, uint32_t pid) {
    uint32_t space = processes_space_of(processes, pid);
    if (space == NO_SLOT || processes_is_leaving(processes, pid) || proc_status_is_stopped((pid_t)pid)) {
        return true;
    }
    uint32_t runner = segments->arena->groups[segments->tables->spaces[space].group].token & HOLDER_MASK;
    return runner != 0 && proc_status_is_stopped((pid_t)runner);
}

void stopped_writers_review(const struct segments *segments, const struct processes *processes) {
    struct arena *arena = segments->arena;
    bool is_asked = arena->is_output_stuck && atomic_exchange(&arena->is_output_stuck, false);
    for (size_t index = 0; index < COUNT_OF(arena->output_locks); index++) {
        _Atomic uint32_t *lock = &arena->output_locks[index];
        uint32_t seen = *lock;
        if (seen == 0 || !(is_asked || (seen & OUTPUT_HOLDER_IS_STOPPED))) {
            continue;
        }
        uint32_t mark = cannot_go_on(segments, processes, seen & HOLDER_MASK) ? OUTPUT_HOLDER_IS_STOPPED : 0;
        if (atomic_compare_exchange_strong(lock, &seen, (seen & ~OUTPUT_HOLDER_IS_STOPPED) | mark) &&
            mark != 0) {
            futex_wake(lock, INT32_MAX);
        }
    }
}
