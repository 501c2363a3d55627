#include "host/record/supervisor/execs.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "host/record/supervisor/warnings.h"

bool execs_seize(pid_t tid) {
    return ptrace(PTRACE_SEIZE, tid, NULL, PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD) == 0;
}

static struct exec_thread *find_thread(const struct execs *execs, pid_t tid) {
    VECTOR_EACH(thread, &execs->threads) {
        if (thread->tid == tid) {
            return thread;
        }
    }
    return NULL;
}

/* Returns false if they cannot be read. */
static bool fetch_filters(struct exec_thread *thread) {
    const size_t size = min_u64(thread->inherited.filters_size, MAX_FILTERS_BYTES);
    thread->filters = size == 0 ? NULL : heap_allocate(size);
    const struct iovec ours = {thread->filters, size};
    const struct iovec theirs = {as_pointer(thread->inherited.filters_address), size};
    return size == 0 ||
           process_vm_readv(thread->tid, &ours, 1, &theirs, 1, 0) == thread->inherited.filters_size;
}

bool execs_holds(const struct execs *execs, pid_t tid) {
    return find_thread(execs, tid) != NULL;
}

void execs_add(struct execs *execs, pid_t tid, const struct inheritance *inherited) {
    VECTOR_PUSH(&execs->threads, (struct exec_thread){.tid = tid, .inherited = *inherited});
}

void execs_forget(struct execs *execs, pid_t tid) {
    struct exec_thread *thread = find_thread(execs, tid);
    if (thread == NULL) {
        return;
    }
    if (thread->has_failed) {
        inbox_answer(&thread->failure, 0);
    }
    free(thread->filters);
    VECTOR_REMOVE(&execs->threads, thread - execs->threads.items);
}

void execs_begin(struct execs *execs, const struct request *request) {
    pid_t tid = (pid_t)request->message.tid;
    struct exec_thread thread = {.tid = tid, .inherited = request->message.inherited};
    bool is_traced = !execs->recorder->segments.tables->is_closed && fetch_filters(&thread) &&
                     (tracees_find(execs->tracees, tid) != NULL || execs_seize(tid));
    if (is_traced) {
        VECTOR_PUSH(&execs->threads, thread);
    } else {
        free(thread.filters);
    }
    inbox_answer(request, is_traced ? 0 : -1);
}

/* Only a stopped thread can be let go. */
void execs_abandon(struct execs *execs, const struct request *request) {
    struct exec_thread *thread = find_thread(execs, (pid_t)request->message.tid);
    if (thread != NULL && tracees_find(execs->tracees, thread->tid) != NULL) {
        execs_forget(execs, thread->tid);
        inbox_answer(request, 0);
    } else if (thread != NULL && ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL) == 0) {
        thread->has_failed = true;
        thread->failure = *request;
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
    struct exec_thread *thread = find_thread(execs, (pid_t)former_tid);
    bool is_traced = stops_note_exec(execs->tracees, pid, (pid_t)former_tid);
    if (thread == NULL) {
        stops_end_exec(execs->tracees, pid, false);
        return;
    }
    thread->inherited.is_traced = is_traced;
    processes_leave_space(execs->processes, (uint32_t)pid);
    struct launched launched = {0};
    bool is_closed = execs->recorder->segments.tables->is_closed;
    bool is_launched =
        !is_closed && launching_start(execs->recorder, pid, &thread->inherited, thread->filters, &launched);
    bool runs_unrecorded = !is_launched && !was_killed(pid);
    if (runs_unrecorded && !execs->has_launched_any) {
        kill(pid, SIGKILL);
    } else if (runs_unrecorded && !is_closed) {
        warnings_add_reason((uint32_t)pid, WARNING_UNRECORDED_PROGRAM, failure_text());
    }
    execs->has_launched_any |= is_launched;
    stops_end_exec(execs->tracees, pid, !runs_unrecorded);
    if (is_launched || runs_unrecorded) {
        processes_note_exec(execs->processes, (uint32_t)pid, is_launched ? &launched : NULL);
    }
    launched_free(&launched);
    execs_forget(execs, (pid_t)former_tid);
}

void execs_handle_stop(struct execs *execs, pid_t tid, int status, const struct rusage *usage) {
    int event = status >> 16;
    long signal = event == 0 ? WSTOPSIG(status) : 0;
    const struct exec_thread *thread = find_thread(execs, tid);
    bool has_failed = thread != NULL && thread->has_failed;
    if (stops_handle(execs->tracees, tid, status, usage)) {
        if (has_failed) {
            execs_forget(execs, tid);
        }
    } else if (has_failed) {
        ptrace(PTRACE_DETACH, tid, NULL, signal);
        execs_forget(execs, tid);
    } else if (thread == NULL && event == PTRACE_EVENT_STOP) {
        VECTOR_PUSH(&execs->tracees->early_children, tid);
    } else if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP) {
        ptrace(PTRACE_LISTEN, tid, NULL, NULL);
    } else {
        ptrace(PTRACE_CONT, tid, NULL, signal);
    }
}
