#include "host/record/supervisor/deadlock.h"

#include "core/base/sys.h"
#include "host/process/proc_status.h"
#include "host/record/supervisor/chaos.h"

/* A thread that has been woken says that it is stuck until it next has the token, so the kernel is asked too.
 */
static bool is_stuck(const struct chaos_board *board, pid_t tid) {
    const struct runner *runner = &board->runners[(uint32_t)tid % MAX_RUNNERS];
    if (runner->tid != (uint32_t)tid || runner->blocked_since == 0 || !runner->is_stuck) {
        return false;
    }
    char *status = proc_status_read(tid);
    const bool is_asleep = *proc_status_field(status, "State") == 'S';
    free(status);
    return is_asleep;
}

static bool is_process_stuck(const struct chaos_board *board, pid_t pid) {
    struct thread_list threads = proc_status_list_threads(pid);
    bool are_all_stuck = threads.count > 0;
    VECTOR_EACH(tid, &threads) {
        are_all_stuck = are_all_stuck && is_stuck(board, *tid);
    }
    free(threads.items);
    return are_all_stuck;
}

/* Whoever wakes a thread during the look writes an event before it can be stuck itself. One that has the
 * token may be asleep only because its ring is full. */
bool deadlock_is_certain(struct deadlock_watch *watch, const struct segments *segments,
                         const struct processes *processes) {
    const struct arena *arena = segments->arena;
    const uint64_t now = sys_clock(CLOCK_MONOTONIC);
    if (now < watch->next_look) {
        return false;
    }
    const uint64_t last_event = watch->last_event;
    *watch = (struct deadlock_watch){arena->last_event, now + DEADLOCK_INTERVAL};
    bool is_certain = last_event == watch->last_event && processes_count(processes) > 0;
    for (size_t index = 0; is_certain && index < processes_count(processes); index++) {
        is_certain = is_process_stuck(&arena->chaos, (pid_t)processes_pid_at(processes, index));
    }
    return is_certain && !chaos_has_turn_going(segments) && arena->last_event == last_event;
}
