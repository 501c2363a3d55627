#include "host/record/tracing/stops.h"

#include <sys/ptrace.h>

#include "core/channel/adoption.h"
#include "host/process/images.h"
#include "host/process/proc_status.h"
#include "host/record/tracing/reports.h"

#define DEBUG_STATUS offsetof(struct user, u_debugreg[6])

static void go_on(const struct tracee *tracee, int signal) {
    ptrace(PTRACE_CONT, tracee->name.tid, NULL, (long)signal);
}

static bool is_in_runtime(const struct tracee *tracee) {
    return tracee->real_registers.rip - RUNTIME_CODE < RUNTIME_CODE_BYTES;
}

static bool is_in_syscall_of_program(const struct tracee *tracee) {
    struct runtime_landmarks landmarks;
    memcpy(&landmarks, recorder_image + RUNTIME_LANDMARKS_OFFSET, sizeof landmarks);
    return tracee->real_registers.rip == landmarks.syscall_end &&
           (int64_t)tracee->real_registers.orig_rax != NOT_IN_SYSCALL;
}

/* The runtime cannot see this for itself: its handler runs only once the kernel has acted on it. */
static void note_interruption(struct tracee *tracee) {
    int64_t result = (int64_t)tracee->real_registers.rax;
    if (is_in_syscall_of_program(tracee) && result <= RESTART_IF_ASKED && result >= RESUME_UNLESS_HANDLED) {
        tracee->interruption = (int32_t)result;
    }
}

/* Whether the signal would be dealt with by the kernel, and leave the process alive. */
static bool bypasses_runtime(const struct tracee *tracee, int number) {
    if (OWNED_SIGNALS & SIGNAL_BIT(number)) {
        return false;
    }
    char *status = proc_status_read(tracee->name.tid);
    uint64_t spared = tracees_signal_set(status, "SigIgn") | HARMLESS_SIGNALS | STOPPING_SIGNALS;
    spared &= ~tracees_signal_set(status, "SigCgt");
    free(status);
    return (spared & SIGNAL_BIT(number)) != 0;
}

static void keep_signal(struct tracee *tracee, siginfo_t info) {
    tracing_remove_disguise(&info);
    VECTOR_EACH(kept, &tracee->signals) {
        if (kept->si_signo == info.si_signo && info.si_signo < SIGRTMIN) {
            return;
        }
    }
    VECTOR_PUSH(&tracee->signals, info);
}

static void handle_signal(struct tracees *tracees, struct tracee *tracee, int number) {
    pid_t tid = tracee->name.tid;
    siginfo_t info = {0};
    ptrace(PTRACE_GETSIGINFO, tid, NULL, &info);
    note_interruption(tracee);
    if (number == SIGTRAP && info.si_code == SI_KERNEL && is_in_runtime(tracee) &&
        (int64_t)tracee->real_registers.orig_rax == NOT_IN_SYSCALL) {
        reports_take(tracees, tracee);
        return;
    }
    bool summons = tracee->is_summoned && number == SIGSEGV && info.si_code == SI_TIMER &&
                   as_address(info.si_ptr) == TICK_VALUE;
    if (number == SIGSYS && info.si_code == SIGSYS_USER_DISPATCH) {
        tracee->interruption = 0;
    } else if (number == SIGTRAP && info.si_code == TRAP_HWBKPT && is_in_runtime(tracee)) {
        /* The runtime touches memory in the kernel's stead, which no watchpoint would report. */
        ptrace(PTRACE_POKEUSER, tid, DEBUG_STATUS, NULL);
        number = 0;
    } else if (number == tracee->passed_signal) {
        tracee->passed_signal = 0;
    } else if (bypasses_runtime(tracee, number)) {
        keep_signal(tracee, info);
        summons = tracee->is_summoned = true;
    }
    if (summons) {
        info = tracees_summons();
        number = info.si_signo;
        ptrace(PTRACE_SETSIGINFO, tid, NULL, &info);
    }
    go_on(tracee, number);
}

static void handle_job_stop(struct tracees *tracees, struct tracee *tracee, int number) {
    int former_signal = tracee->job_signal;
    bool begins_to_listen = tracee->begins_to_listen;
    tracee->job_signal = number == SIGTRAP ? 0 : number;
    tracee->begins_to_listen = false;
    if (tracee->state == TRACEE_LISTENING && tracee->tracer.pid == 0) {
        reports_resume(tracees, tracee, 0);
    } else if (begins_to_listen && tracee->job_signal == former_signal && !tracee->is_interrupted) {
        ptrace(PTRACE_LISTEN, tracee->name.tid, NULL, NULL);
    } else if (tracee->state == TRACEE_LISTENING) {
        reports_stop_for_job(tracees, tracee);
    } else {
        tracee->has_job_news = tracee->is_seized || tracee->job_signal != 0;
        if (tracee->has_job_news) {
            tracees_summon(tracee);
        }
        go_on(tracee, 0);
    }
}

static bool take_early_child(struct tracees *tracees, pid_t tid) {
    VECTOR_EACH(child, &tracees->early_children) {
        if (*child == tid) {
            VECTOR_REMOVE(&tracees->early_children, child - tracees->early_children.items);
            return true;
        }
    }
    return false;
}

static void handle_clone(struct tracees *tracees, const struct tracee *parent) {
    unsigned long tid = 0;
    if (ptrace(PTRACE_GETEVENTMSG, parent->name.tid, NULL, &tid) != 0) {
        return;
    }
    struct tracee *child = tracees_add(tracees, (pid_t)tid);
    child->tracer = parent->tracer;
    child->tracer_depth = parent->tracer_depth;
    child->mailbox = parent->mailbox;
    child->options = parent->options;
    child->real_options = parent->real_options;
    child->is_interrupted = child->is_seized = parent->is_seized;
    if (!child->is_seized) {
        VECTOR_PUSH(&child->signals, (siginfo_t){.si_signo = SIGSTOP});
    }
    child->is_starting = !take_early_child(tracees, (pid_t)tid);
    if (!child->is_starting) {
        go_on(child, 0);
    }
    go_on(parent, 0);
}

static void handle_exit(struct tracees *tracees, struct tracee *tracee) {
    if (tracee->tracer.pid != 0 && (tracee->options & PTRACE_O_TRACEEXIT)) {
        reports_stop_for_exit(tracees, tracee);
    } else {
        tracee->state = TRACEE_RUNNING;
        tracee->has_news = false;
        go_on(tracee, 0);
    }
}

bool stops_handle(struct tracees *tracees, pid_t tid, int status, const struct rusage *usage) {
    struct tracee *tracee = tracees_find(tracees, tid);
    int event = status >> 16;
    if (tracee == NULL) {
        return false;
    }
    tracee->usage = *usage;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &tracee->real_registers) != 0) {
        return true; /* it has been killed */
    }
    if (event == 0) {
        handle_signal(tracees, tracee, WSTOPSIG(status));
    } else if (event == PTRACE_EVENT_STOP && tracee->is_starting) {
        tracee->is_starting = false;
        go_on(tracee, 0);
    } else if (event == PTRACE_EVENT_STOP) {
        handle_job_stop(tracees, tracee, WSTOPSIG(status));
    } else if (event == PTRACE_EVENT_EXIT) {
        handle_exit(tracees, tracee);
    } else {
        handle_clone(tracees, tracee);
    }
    return true;
}

/* A tracer that is also the parent hears of the end from the kernel. */
void stops_note_end(struct tracees *tracees, pid_t tid, int status, const struct rusage *usage) {
    struct tracee *tracee = tracees_find(tracees, tid);
    take_early_child(tracees, tid);
    if (tracee == NULL) {
        return;
    }
    if (tracee->tracer.pid == 0 || (tid == tracee->name.pid && tracee->parent == tracee->tracer.pid)) {
        tracees_remove(tracees, tracee);
        return;
    }
    tracee->state = TRACEE_DEAD;
    tracee->usage = *usage;
    tracees_announce(tracees, tracee, status);
}

bool stops_note_exec(struct tracees *tracees, pid_t pid, pid_t former_tid) {
    struct tracee *tracee = tracees_find(tracees, former_tid);
    struct tracee *leader = tracees_find(tracees, pid);
    if (leader != NULL && leader != tracee) {
        tracees_remove(tracees, leader);
    }
    if (tracee == NULL) {
        return false;
    }
    tracee->name.tid = pid;
    tracee->former_tid = tracee_seen_tid(tracee);
    tracee->ids = pid_chain_read(pid, "NSpid");
    tracees_open_memory(tracee);
    /* The kernel grants a set-id program its privileges if the real tracer has them. */
    if (tracee->tracer.pid == 0 || !tracees_may_trace(tracees, tracee->mailbox, tracee->tracer.pid, pid)) {
        tracees_remove(tracees, tracee);
        return false;
    }
    return true;
}

void stops_end_tracer(struct tracees *tracees, struct thread_name tracer) {
    for (size_t index = tracees->all.count; index-- > 0;) {
        struct tracee *tracee = tracees->all.items[index];
        if (tracee->tracer.pid != tracer.pid || (tracer.tid != 0 && tracee->tracer.tid != tracer.tid)) {
            continue;
        }
        if ((tracee->options & PTRACE_O_EXITKILL) && tracee->state != TRACEE_DEAD) {
            kill(tracee->name.pid, SIGKILL);
        }
        /* A wait takes the signal away from the stop. */
        bool keeps_signal = tracee->has_news && tracee->report.kind == REPORT_SIGNAL;
        reports_detach(tracees, tracee, keeps_signal ? WSTOPSIG(tracee->status) : 0);
    }
}

void stops_release_all(struct tracees *tracees) {
    for (size_t index = tracees->all.count; index-- > 0;) {
        if (tracees->all.items[index]->tracer.pid != 0) {
            reports_detach(tracees, tracees->all.items[index], 0);
        }
    }
}

void stops_end_exec(struct tracees *tracees, pid_t pid, bool is_recorded) {
    struct tracee *tracee = tracees_find(tracees, pid);
    if (tracee == NULL) {
        ptrace(PTRACE_DETACH, pid, NULL, NULL);
    } else if (is_recorded) {
        go_on(tracee, 0);
    } else {
        reports_let_go(tracees, tracee, 0);
    }
}
