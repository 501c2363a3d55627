#include "host/record/supervisor/execs.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

bool execs_seize(pid_t tid) {
    return ptrace(PTRACE_SEIZE, tid, NULL, PTRACE_O_TRACEEXEC) == 0;
}

static struct tracee *find_tracee(const struct execs *execs, pid_t tid) {
    VECTOR_EACH(tracee, &execs->tracees) {
        if (tracee->tid == tid) {
            return tracee;
        }
    }
    return NULL;
}

/* Returns false if they cannot be read. */
static bool fetch_filters(struct tracee *tracee) {
    const size_t size = min_u64(tracee->inherited.filters_size, MAX_FILTERS_BYTES);
    tracee->filters = size == 0 ? NULL : heap_allocate(size);
    const struct iovec ours = {tracee->filters, size};
    const struct iovec theirs = {as_pointer(tracee->inherited.filters_address), size};
    return size == 0 ||
           process_vm_readv(tracee->tid, &ours, 1, &theirs, 1, 0) == tracee->inherited.filters_size;
}

void execs_add(struct execs *execs, pid_t tid, const struct inheritance *inherited) {
    VECTOR_PUSH(&execs->tracees, (struct tracee){.tid = tid, .inherited = *inherited});
}

void execs_forget(struct execs *execs, pid_t tid) {
    struct tracee *tracee = find_tracee(execs, tid);
    if (tracee == NULL) {
        return;
    }
    if (tracee->has_failed) {
        inbox_answer(&tracee->failure, 0);
    }
    free(tracee->filters);
    VECTOR_REMOVE(&execs->tracees, tracee - execs->tracees.items);
}

void execs_begin(struct execs *execs, const struct request *request) {
    pid_t tid = (pid_t)request->message.tid;
    struct tracee tracee = {.tid = tid, .inherited = request->message.inherited};
    bool is_traced =
        !execs->recorder->segments.tables->is_closed && fetch_filters(&tracee) && execs_seize(tid);
    if (is_traced) {
        VECTOR_PUSH(&execs->tracees, tracee);
    } else {
        free(tracee.filters);
    }
    inbox_answer(request, is_traced ? 0 : -1);
}

/* Only a stopped thread can be let go. */
void execs_abandon(struct execs *execs, const struct request *request) {
    struct tracee *tracee = find_tracee(execs, (pid_t)request->message.tid);
    if (tracee != NULL && ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL) == 0) {
        tracee->has_failed = true;
        tracee->failure = *request;
    } else {
        inbox_answer(request, 0);
    }
}

/* A process leaves a ptrace stop by itself only if it is killed. */
static bool was_killed(pid_t pid) {
    unsigned long unused;
    return ptrace(PTRACE_GETEVENTMSG, pid, NULL, &unused) != 0;
}

void execs_complete(struct execs *execs, pid_t pid) {
    unsigned long former_tid = (unsigned long)pid;
    ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former_tid);
    const struct tracee *tracee = find_tracee(execs, (pid_t)former_tid);
    if (tracee == NULL) {
        ptrace(PTRACE_DETACH, pid, NULL, NULL);
        return;
    }
    processes_leave_space(execs->processes, (uint32_t)pid);
    struct launched launched = {0};
    bool is_closed = execs->recorder->segments.tables->is_closed;
    bool is_launched =
        !is_closed && launching_start(execs->recorder, pid, &tracee->inherited, tracee->filters, &launched);
    bool runs_unrecorded = !is_launched && !was_killed(pid);
    if (runs_unrecorded && !execs->has_launched_any) {
        kill(pid, SIGKILL);
    } else if (runs_unrecorded && !is_closed) {
        report("process %d starts a program that runs unrecorded: %s", pid, failure_text());
    }
    execs->has_launched_any |= is_launched;
    ptrace(PTRACE_DETACH, pid, NULL, NULL);
    if (is_launched || runs_unrecorded) {
        processes_note_exec(execs->processes, (uint32_t)pid, is_launched ? &launched : NULL);
    }
    launched_free(&launched);
    execs_forget(execs, (pid_t)former_tid);
}

void execs_handle_stop(struct execs *execs, pid_t tid, int status) {
    int event = status >> 16;
    long signal = event == 0 ? WSTOPSIG(status) : 0;
    const struct tracee *tracee = find_tracee(execs, tid);
    if (tracee != NULL && tracee->has_failed) {
        ptrace(PTRACE_DETACH, tid, NULL, signal);
        execs_forget(execs, tid);
    } else if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP) {
        ptrace(PTRACE_LISTEN, tid, NULL, NULL);
    } else {
        ptrace(PTRACE_CONT, tid, NULL, signal);
    }
}
