#include "host/replay/catches.h"

#include "host/replay/apply/batch.h"

static bool is_wanted(const struct catches *catches, const struct event_record *event) {
    return catches != NULL && (event->stop == STOP_SYSCALL || event->stop == STOP_SYSCALL_ENTRY) &&
           (catches->has_all_syscalls ||
            (event->syscall < CATCHABLE_SYSCALLS && catches->syscalls[event->syscall]));
}

/* A call that blocks has several events, and is entered by the first. */
struct caught catches_before(const struct catches *catches, const struct task *task,
                             const struct event_record *event) {
    const bool is_caught = is_wanted(catches, event) && task->entered_tick != task->ticks + 1;
    return (struct caught){.kind = is_caught ? CAUGHT_ENTRY : CAUGHT_NOTHING, .syscall = event->syscall};
}

/* Its parent may be in any of its pid namespaces. */
static bool is_known_as(const struct trace_process *process, int64_t pid) {
    const struct inner_pids_record *record = process->inner_pids;
    bool is_known = process->pid == pid;
    for (size_t index = 0; record != NULL && index < RECORD_TAIL_BYTES(record) / sizeof *record->inner;
         index++) {
        is_known |= record->inner[index] == pid;
    }
    return is_known;
}

/* NULL if the call failed, or made a thread. */
static const struct trace_process *find_child(const struct trace *trace, const struct event_record *event) {
    const struct trace_process *child = NULL;
    VECTOR_EACH(process, &(trace->whole != NULL ? trace->whole : trace)->processes) {
        if (process->parent == event->pid && process->born_after < event->number &&
            is_known_as(process, event->result)) {
            child = process;
        }
    }
    return child;
}

struct caught catches_after(const struct catches *catches, const struct replica *replica,
                            const struct event_record *event) {
    if (catches == NULL || event->stop != STOP_SYSCALL) {
        return (struct caught){0};
    }
    const struct task *task = replica_find_task(replica, event->tid);
    struct caught caught = {.kind = is_wanted(catches, event) ? CAUGHT_RETURN : CAUGHT_NOTHING,
                            .syscall = event->syscall,
                            .has_entry = catches_before(catches, task, event).kind == CAUGHT_ENTRY};
    const struct trace_process *child =
        catches->forks && batch_may_fork(event) ? find_child(replica->common->trace, event) : NULL;
    if (child != NULL) {
        caught.kind = child->stream == replica->reader.stream->id ? CAUGHT_VFORK : CAUGHT_FORK;
        caught.child = child->pid;
    }
    return caught;
}
