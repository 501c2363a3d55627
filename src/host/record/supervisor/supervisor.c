#include "host/record/supervisor/supervisor.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "host/record/channel/claims.h"
#include "host/record/supervisor/chaos.h"
#include "host/record/supervisor/stopped_writers.h"
#include "host/record/supervisor/warnings.h"

/* How long the threads get to halt, which one that has been stopped never does. */
#define HALT_PATIENCE (5 * SECOND)
/* The same for tracees to report and be let go. The kernel does that for the rest when we end. */
#define RELEASE_PATIENCE (1 * SECOND)

bool supervisor_open(struct supervisor *supervisor, struct recorder *recorder, struct root *root,
                     const struct recording_options *options) {
    *supervisor =
        (struct supervisor){.recorder = recorder, .root = root, .tracees.segments = &recorder->segments};
    segments_mark_our_end(&recorder->segments);
    if ((recorder->takes_snapshots && (supervisor->epochs = epochs_open(recorder, options)) == NULL) ||
        (supervisor->drain = drain_start(recorder, supervisor->epochs)) == NULL ||
        (supervisor->processes = processes_open(recorder)) == NULL) {
        return false;
    }
    supervisor->execs = (struct execs){recorder, supervisor->processes, &supervisor->tracees,
                                       .has_launched_any = options->attach_to != 0};
    return true;
}

void supervisor_close(struct supervisor *supervisor) {
    processes_close(supervisor->processes);
    drain_finish(supervisor->drain);
    if (supervisor->epochs != NULL) {
        epochs_close(supervisor->epochs);
    }
    free(supervisor->execs.threads.items);
    free(supervisor->tracees.all.items);
    free(supervisor->tracees.early_children.items);
}

static int wait_status_of(int32_t status) {
    return status < 0 ? W_EXITCODE(0, -status) : W_EXITCODE(status, 0);
}

static void handle_messages(struct supervisor *supervisor) {
    VECTOR_EACH(mailbox, &supervisor->recorder->segments.mailboxes) {
        warnings_take_last_words((*mailbox)->memory);
    }
    requests_serve(&(struct requests){supervisor->recorder, supervisor->processes, supervisor->epochs,
                                      &supervisor->execs});
}

static void handle_end(struct supervisor *supervisor, pid_t tid, int status) {
    execs_forget(&supervisor->execs, tid);
    processes_note_status(supervisor->processes, (uint32_t)tid,
                          WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
    if (tid == supervisor->root->pid) {
        supervisor->has_root_ended = true;
        supervisor->root->wait_status = status;
    }
}

/* A tracer can keep a killed process from ending, and may need the token that it held. */
static void release_if_killed(struct supervisor *supervisor, pid_t tid) {
    const struct tracee *tracee = tracees_find(&supervisor->tracees, tid);
    if (tracee != NULL && tracee->state == TRACEE_EXITING && tracee->report.event_message == SIGKILL) {
        handle_messages(supervisor);
        claims_release(&supervisor->recorder->slots, (uint32_t)tracee->name.pid);
    }
}

/* Returns the pid of a tracer that has ended, or 0. */
static pid_t find_ended_tracer(const struct supervisor *supervisor) {
    VECTOR_EACH(tracee, &supervisor->tracees.all) {
        pid_t pid = (*tracee)->tracer.pid;
        if (pid != 0 && processes_space_of(supervisor->processes, (uint32_t)pid) == NO_SLOT) {
            return pid;
        }
    }
    return 0;
}

/* To its tracees, one that is no longer recorded has ended too. */
static void end_tracers(struct supervisor *supervisor) {
    for (pid_t pid; (pid = find_ended_tracer(supervisor)) != 0;) {
        stops_end_tracer(&supervisor->tracees, (struct thread_name){pid, 0});
    }
    if (supervisor->recorder->segments.tables->is_closed) {
        stops_release_all(&supervisor->tracees);
    }
}

static void handle_children(struct supervisor *supervisor) {
    int status;
    pid_t tid;
    struct rusage usage;
    while ((tid = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0) {
        if (!WIFSTOPPED(status)) {
            stops_note_end(&supervisor->tracees, tid, status, &usage);
            handle_end(supervisor, tid, status);
        } else if (status >> 16 == PTRACE_EVENT_EXEC) {
            handle_messages(supervisor);
            execs_complete(&supervisor->execs, tid);
            supervisor->root->has_started |= supervisor->execs.has_launched_any;
        } else {
            execs_handle_stop(&supervisor->execs, tid, status, &usage);
            release_if_killed(supervisor, tid);
        }
    }
    supervisor->has_children = tid == 0 || errno != ECHILD;
}

static void handle_processes(struct supervisor *supervisor) {
    processes_find_ended(supervisor->processes);
    handle_messages(supervisor);
    handle_children(supervisor);
    processes_bury_ended(supervisor->processes);
    end_tracers(supervisor);
    stopped_writers_review(&supervisor->recorder->segments, supervisor->processes);
    if (supervisor->epochs != NULL) {
        epochs_tend(supervisor->epochs, supervisor->processes);
    }
}

static void halt(struct supervisor *supervisor) {
    struct arena *arena = supervisor->recorder->segments.arena;
    uint64_t deadline = sys_clock(CLOCK_MONOTONIC) + HALT_PATIENCE;
    supervisor->root->has_timed_out = true;
    while (!chaos_halt(&supervisor->recorder->segments) && sys_clock(CLOCK_MONOTONIC) < deadline) {
        futex_wait(&arena->message_bell, arena->message_bell, MILLISECOND);
        handle_processes(supervisor);
    }
}

/* A process that was attached to is no child of ours, nor are its own. */
static void review_attached(struct supervisor *supervisor, const struct recording_options *options) {
    struct root *root = supervisor->root;
    if (!supervisor->has_root_ended && !processes_is_live(supervisor->processes, (uint32_t)root->pid)) {
        supervisor->has_root_ended = true;
        root->wait_status = wait_status_of(processes_first_status(supervisor->processes));
    }
    supervisor->has_children = processes_count(supervisor->processes) > 0;
    if (!supervisor->has_first_snapshot && epochs_have_begun(supervisor->epochs) &&
        epochs_are_settled(supervisor->epochs)) {
        supervisor->has_first_snapshot = true;
        supervisor->deadline = options->duration == 0 ? 0 : sys_clock(CLOCK_MONOTONIC) + options->duration;
        report("recording process %d%s", root->pid, options->duration == 0 ? "; Ctrl-C detaches" : "");
    }
}

static bool is_past_deadline(const struct supervisor *supervisor) {
    return supervisor->deadline != 0 && sys_clock(CLOCK_MONOTONIC) >= supervisor->deadline;
}

static bool finds_deadlock(struct supervisor *supervisor) {
    return supervisor->root->is_deadlocked =
               supervisor->root->has_started &&
               deadlock_is_certain(&supervisor->deadlock, &supervisor->recorder->segments,
                                   supervisor->processes);
}

static bool is_over(const struct supervisor *supervisor, const struct recording_options *options) {
    if (supervisor->root->is_attached &&
        (supervisor->recorder->segments.tables->is_closed ||
         (supervisor->has_first_snapshot &&
          (supervisor->root->is_asked_to_stop || is_past_deadline(supervisor))))) {
        return true;
    }
    return supervisor->has_root_ended && !(options->waits_for_all && supervisor->has_children);
}

static uint64_t longest_sleep(const struct supervisor *supervisor) {
    uint64_t interval = supervisor->epochs != NULL ? epochs_patience(supervisor->epochs) : SECOND;
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    return supervisor->deadline > now ? min_u64(supervisor->deadline - now, interval) : interval;
}

static void serve(struct supervisor *supervisor, const struct recording_options *options) {
    _Atomic uint32_t *bell = &supervisor->recorder->segments.arena->message_bell;
    for (;;) {
        uint32_t rung = *bell;
        /* What a process said before it ended is read in the round after. */
        bool was_over = is_over(supervisor, options);
        handle_processes(supervisor);
        if (supervisor->root->is_attached) {
            review_attached(supervisor, options);
        } else if (options->time_limit != 0 && supervisor->root->has_started && supervisor->deadline == 0) {
            supervisor->deadline = sys_clock(CLOCK_MONOTONIC) + options->time_limit;
        }
        /* A traced exec must be seen through, or its thread would stay stopped. */
        if (was_over && supervisor->execs.threads.count == 0) {
            return;
        }
        if (!was_over && is_over(supervisor, options)) {
            continue;
        }
        if (options->time_limit != 0 && (is_past_deadline(supervisor) || finds_deadlock(supervisor))) {
            halt(supervisor);
            return;
        }
        futex_wait(
            bell, rung,
            min_u64(longest_sleep(supervisor), options->time_limit != 0 ? DEADLOCK_INTERVAL : UINT64_MAX));
    }
}

static void release_tracees(struct supervisor *supervisor) {
    _Atomic uint32_t *bell = &supervisor->recorder->segments.arena->message_bell;
    uint64_t deadline = sys_clock(CLOCK_MONOTONIC) + RELEASE_PATIENCE;
    while (supervisor->tracees.all.count > 0 && sys_clock(CLOCK_MONOTONIC) < deadline) {
        stops_release_all(&supervisor->tracees);
        futex_wait(bell, *bell, MILLISECOND);
        handle_children(supervisor);
    }
}

static void note_survivor(uint32_t pid) {
    warnings_add(pid, WARNING_OUTLIVES, 0);
}

void supervisor_run(struct supervisor *supervisor, const struct recording_options *options) {
    const struct root *root = supervisor->root;
    struct segments *segments = &supervisor->recorder->segments;
    if (!root->is_attached) {
        execs_add(&supervisor->execs, root->pid, &root->inherited);
        processes_add(supervisor->processes, (uint32_t)root->pid, 0, NO_SLOT, 0);
    }
    serve(supervisor, options);
    recorder_stop(supervisor->recorder);
    /* It learns of the children that were forked at the last moment, which an attached recording must
     * release. */
    handle_messages(supervisor);
    if (!root->is_attached && !root->has_timed_out && !supervisor->recorder->has_failed) {
        processes_visit(supervisor->processes, note_survivor);
    }
    VECTOR_EACH(mailbox, &segments->mailboxes) {
        inbox_wake_all(*mailbox);
    }
    release_tracees(supervisor);
    while (supervisor->epochs != NULL && !epochs_are_settled(supervisor->epochs)) {
        futex_wait(&segments->arena->message_bell, segments->arena->message_bell, MILLISECOND);
        epochs_tend(supervisor->epochs, supervisor->processes);
    }
}
