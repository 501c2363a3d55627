#include "host/record/supervisor.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "host/record/chaos.h"
#include "host/record/keeper.h"
#include "host/record/mapped_files.h"
#include "host/record/outsiders.h"
#include "host/record/warnings.h"

/* How long the threads get to halt, which one that has been stopped never does. */
#define HALT_PATIENCE (5 * SECOND)
#define KEEPER_INTERVAL (50 * MILLISECOND)

/* A thread that is traced until its exec succeeds or fails. */
struct tracee {
    pid_t tid;
    struct inheritance inherited;
    uint32_t reply_slot; /* where it waits to hear that it is no longer traced, or NO_SLOT */
};

struct supervisor {
    struct session *session;
    struct processes *processes;
    struct root *root;
    bool has_root_ended;
    bool has_root_exited; /* by its own account */
    bool has_first_snapshot;
    uint64_t deadline; /* 0 until it is known */
    bool has_children;
    VECTOR(struct tracee) tracees;
};

bool supervisor_seize(pid_t tid) {
    return ptrace(PTRACE_SEIZE, tid, NULL, PTRACE_O_TRACEEXEC) == 0;
}

static struct tracee *find_tracee(const struct supervisor *supervisor, pid_t tid) {
    VECTOR_EACH(tracee, &supervisor->tracees) {
        if (tracee->tid == tid) {
            return tracee;
        }
    }
    return NULL;
}

static void answer(struct arena *arena, uint32_t slot, int64_t reply) {
    arena->messages[slot].reply = reply;
    arena->message_states[slot] = SLOT_ANSWERED;
    futex_wake(&arena->message_states[slot], INT32_MAX);
}

static void forget_tracee(struct supervisor *supervisor, struct tracee *tracee) {
    if (tracee->reply_slot != NO_SLOT) {
        answer(supervisor->session->arena, tracee->reply_slot, 0);
    }
    VECTOR_REMOVE(&supervisor->tracees, tracee - supervisor->tracees.items);
}

static void begin_exec(struct supervisor *supervisor, const struct message *message, uint32_t slot) {
    bool is_traced = !supervisor->session->arena->closed && supervisor_seize((pid_t)message->tid);
    if (is_traced) {
        VECTOR_PUSH(&supervisor->tracees, (struct tracee){(pid_t)message->tid, message->inherited, NO_SLOT});
    }
    answer(supervisor->session->arena, slot, is_traced ? 0 : -1);
}

/* Only a stopped thread can be let go. */
static void abandon_exec(struct supervisor *supervisor, const struct message *message, uint32_t slot) {
    struct tracee *tracee = find_tracee(supervisor, (pid_t)message->tid);
    if (tracee != NULL && ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL) == 0) {
        tracee->reply_slot = slot;
    } else {
        answer(supervisor->session->arena, slot, 0);
    }
}

static void handle_message(struct supervisor *supervisor, uint32_t slot) {
    struct arena *arena = supervisor->session->arena;
    const struct message message = arena->messages[slot].message;
    switch (message.kind) {
    case MESSAGE_STORE_FILE:
        answer(arena, slot,
               mapped_files_add_remote(supervisor->session, (pid_t)message.pid, (pid_t)message.tid,
                                       (int)message.value));
        return;
    case MESSAGE_SURVEY:
        answer(arena, slot, chaos_survey(supervisor->session, (uint64_t)message.value));
        return;
    case MESSAGE_CLONE_FILE:
        answer(arena, slot, mapped_files_clone_remote(supervisor->session, &message));
        return;
    case MESSAGE_SNAPSHOT:
        answer(arena, slot,
               supervisor->session->keeper == NULL
                   ? -1
                   : keeper_begin_snapshot(supervisor->session->keeper, supervisor->processes, &message));
        return;
    case MESSAGE_EXEC:
        begin_exec(supervisor, &message, slot);
        return;
    case MESSAGE_EXEC_FAILED:
        abandon_exec(supervisor, &message, slot);
        return;
    case MESSAGE_FORKED:
        processes_add(supervisor->processes, message.pid, (uint32_t)message.value, message.space % MAX_SPACES,
                      message.detail);
        break;
    case MESSAGE_EXITING:
        if (supervisor->root->space != NULL && message.pid == (uint32_t)supervisor->root->pid) {
            supervisor->root->wait_status =
                message.value < 0 ? W_EXITCODE(0, (int)-message.value) : W_EXITCODE((int)message.value, 0);
            supervisor->has_root_exited = true;
        }
        processes_note_status(supervisor->processes, message.pid, (int32_t)message.value);
        break;
    case MESSAGE_LEAVING:
        processes_note_leaving(supervisor->processes, message.pid, message.value != 0);
        break;
    case MESSAGE_SHARING:
        outsiders_check(message.pid, (struct inode_key){(uint64_t)message.value, message.detail});
        break;
    default:
        warnings_print(&message);
    }
    arena->message_states[slot] = SLOT_FREE;
    if (slot == 0) {
        futex_wake(&arena->message_states[slot], INT32_MAX); /* those who found every slot taken */
    }
}

static bool is_being_answered(const struct supervisor *supervisor, uint32_t slot) {
    VECTOR_EACH(tracee, &supervisor->tracees) {
        if (tracee->reply_slot == slot) {
            return true;
        }
    }
    return false;
}

static uint32_t oldest_message(const struct supervisor *supervisor) {
    const struct arena *arena = supervisor->session->arena;
    uint32_t oldest = NO_SLOT;
    for (uint32_t slot = 0; slot < MAX_MESSAGES; slot++) {
        if (arena->message_states[slot] == SLOT_POSTED && !is_being_answered(supervisor, slot) &&
            (oldest == NO_SLOT || arena->messages[slot].sequence < arena->messages[oldest].sequence)) {
            oldest = slot;
        }
    }
    return oldest;
}

static void handle_messages(struct supervisor *supervisor) {
    /* The second search finds an earlier message of the same sender that was posted behind the first's back.
     */
    while (oldest_message(supervisor) != NO_SLOT) {
        handle_message(supervisor, oldest_message(supervisor));
    }
}

static void complete_exec(struct supervisor *supervisor, pid_t pid) {
    unsigned long former_tid = (unsigned long)pid;
    ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former_tid);
    struct tracee *tracee = find_tracee(supervisor, (pid_t)former_tid);
    if (tracee == NULL) {
        ptrace(PTRACE_DETACH, pid, NULL, NULL);
        return;
    }
    struct planted planted = {0};
    bool is_closed = supervisor->session->arena->closed;
    bool is_planted =
        !is_closed && planting_start_image(supervisor->session, pid, &tracee->inherited, &planted);
    if (!is_planted && !supervisor->root->has_started) {
        kill(pid, SIGKILL);
    } else if (!is_planted && !is_closed) {
        report("process %d starts a program that runs unrecorded: %s", pid, failure_text());
    }
    supervisor->root->has_started |= is_planted;
    ptrace(PTRACE_DETACH, pid, NULL, NULL);
    processes_note_exec(supervisor->processes, (uint32_t)pid, is_planted ? &planted : NULL);
    planted_free(&planted);
    forget_tracee(supervisor, tracee);
}

static void handle_stop(struct supervisor *supervisor, pid_t tid, int status) {
    int event = status >> 16;
    long signal = event == 0 ? WSTOPSIG(status) : 0;
    struct tracee *tracee = find_tracee(supervisor, tid);
    if (event == PTRACE_EVENT_EXEC) {
        complete_exec(supervisor, tid);
    } else if (tracee != NULL && tracee->reply_slot != NO_SLOT) {
        ptrace(PTRACE_DETACH, tid, NULL, signal);
        forget_tracee(supervisor, tracee);
    } else if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP) {
        ptrace(PTRACE_LISTEN, tid, NULL, NULL);
    } else {
        ptrace(PTRACE_CONT, tid, NULL, signal);
    }
}

static void handle_end(struct supervisor *supervisor, pid_t tid, int status) {
    struct tracee *tracee = find_tracee(supervisor, tid);
    if (tracee != NULL) {
        forget_tracee(supervisor, tracee);
    }
    processes_note_status(supervisor->processes, (uint32_t)tid,
                          WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
    if (tid == supervisor->root->pid) {
        supervisor->has_root_ended = true;
        supervisor->root->wait_status = status;
    }
}

static void handle_children(struct supervisor *supervisor) {
    int status;
    pid_t tid;
    while ((tid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        if (WIFSTOPPED(status)) {
            handle_stop(supervisor, tid, status);
        } else {
            handle_end(supervisor, tid, status);
        }
    }
    supervisor->has_children = tid == 0 || errno != ECHILD;
}

static void handle_processes(struct supervisor *supervisor) {
    processes_find_ended(supervisor->processes);
    handle_messages(supervisor);
    handle_children(supervisor);
    processes_bury_ended(supervisor->processes);
    if (supervisor->session->keeper != NULL) {
        keeper_tend(supervisor->session->keeper, supervisor->processes);
    }
}

static void halt(struct supervisor *supervisor) {
    struct arena *arena = supervisor->session->arena;
    uint64_t deadline = sys_clock(CLOCK_MONOTONIC) + HALT_PATIENCE;
    supervisor->root->has_timed_out = true;
    while (!chaos_halt(arena) && sys_clock(CLOCK_MONOTONIC) < deadline) {
        futex_wait(&arena->message_bell, arena->message_bell, MILLISECOND);
        handle_processes(supervisor);
    }
}

/* A process that was attached to is no child of ours, nor are its own. */
static void review_attached(struct supervisor *supervisor, const struct recording_options *options) {
    struct root *root = supervisor->root;
    if (!supervisor->has_root_ended && !processes_is_live(supervisor->processes, (uint32_t)root->pid)) {
        supervisor->has_root_ended = true;
        root->wait_status = supervisor->has_root_exited ? root->wait_status : W_EXITCODE(0, SIGKILL);
    }
    supervisor->has_children = processes_count(supervisor->processes) > 0;
    if (!supervisor->has_first_snapshot && root->space->epoch != NO_EPOCH &&
        keeper_is_settled(supervisor->session->keeper)) {
        supervisor->has_first_snapshot = true;
        supervisor->deadline = options->duration == 0 ? 0 : sys_clock(CLOCK_MONOTONIC) + options->duration;
        report("recording process %d%s", root->pid, options->duration == 0 ? "; Ctrl-C detaches" : "");
    }
}

static bool is_past_deadline(const struct supervisor *supervisor) {
    return supervisor->deadline != 0 && sys_clock(CLOCK_MONOTONIC) >= supervisor->deadline;
}

static bool is_over(const struct supervisor *supervisor, const struct recording_options *options) {
    if (supervisor->root->space != NULL &&
        (supervisor->session->arena->closed ||
         (supervisor->has_first_snapshot &&
          (supervisor->root->is_asked_to_stop || is_past_deadline(supervisor))))) {
        return true;
    }
    return supervisor->has_root_ended && !(options->waits_for_all && supervisor->has_children);
}

static uint64_t longest_sleep(const struct supervisor *supervisor, const struct recording_options *options) {
    uint64_t interval = supervisor->session->keeper != NULL ? KEEPER_INTERVAL : SECOND;
    if (options->window.snapshot_interval != 0) {
        interval = min_u64(interval, options->window.snapshot_interval);
    }
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    return supervisor->deadline > now ? min_u64(supervisor->deadline - now, interval) : interval;
}

static void serve(struct supervisor *supervisor, const struct recording_options *options) {
    _Atomic uint32_t *bell = &supervisor->session->arena->message_bell;
    for (;;) {
        uint32_t rung = *bell;
        /* What a process said before it ended is read in the round after. */
        bool was_over = is_over(supervisor, options);
        handle_processes(supervisor);
        if (supervisor->root->space != NULL) {
            review_attached(supervisor, options);
        } else if (options->time_limit != 0 && supervisor->root->has_started && supervisor->deadline == 0) {
            supervisor->deadline = sys_clock(CLOCK_MONOTONIC) + options->time_limit;
        }
        /* A traced exec must be seen through, or its thread would stay stopped. */
        if (was_over && supervisor->tracees.count == 0) {
            return;
        }
        if (!was_over && is_over(supervisor, options)) {
            continue;
        }
        if (options->time_limit != 0 && is_past_deadline(supervisor)) {
            halt(supervisor);
            return;
        }
        futex_wait(bell, rung, longest_sleep(supervisor, options));
    }
}

void supervisor_run(struct session *session, struct processes *processes, struct root *root,
                    const struct recording_options *options) {
    struct supervisor supervisor = {.session = session, .processes = processes, .root = root};
    if (root->space == NULL) {
        VECTOR_PUSH(&supervisor.tracees, (struct tracee){root->pid, root->inherited, NO_SLOT});
        processes_add(processes, (uint32_t)root->pid, 0, NO_SLOT, 0);
    }
    serve(&supervisor, options);
    session_stop(session);
    /* It learns of the children that were forked at the last moment, which an attached recording must
     * release. */
    handle_messages(&supervisor);
    while (session->keeper != NULL && !keeper_is_settled(session->keeper)) {
        futex_wait(&session->arena->message_bell, session->arena->message_bell, MILLISECOND);
        keeper_tend(session->keeper, processes);
    }
    free(supervisor.tracees.items);
}
