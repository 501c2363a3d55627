#include "host/record/tracing/reports.h"

#include <sys/ptrace.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/process/proc_status.h"
#include "host/record/tracing/registers.h"

/* The runtime marks the children that are not to be traced. */
#define FOLLOWED_EVENTS (PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE)

static siginfo_t sent_by(int number, int code, pid_t sender, uid_t user) {
    siginfo_t info = {.si_signo = number, .si_code = code};
    info.si_pid = sender;
    info.si_uid = user;
    return info;
}

static pid_t own_tid(const struct tracee *tracee) {
    return pid_chain_at(&tracee->ids, tracee->ids.count - 1);
}

static void stop(struct tracees *tracees, struct tracee *tracee, int code) {
    tracee->state = tracee->state == TRACEE_EXITING ? TRACEE_EXITING : TRACEE_STOPPED;
    tracee->is_interrupted = false; /* any stop will do */
    tracee->report.has_stopped = true;
    tracees_announce(tracees, tracee, W_STOPCODE(code));
}

static void stop_for_signal(struct tracees *tracees, struct tracee *tracee) {
    tracee->report.kind = REPORT_SIGNAL;
    tracee->report.event_message = 0;
    tracee->has_signal_info = true;
    stop(tracees, tracee, tracee->report.signal.si_signo);
}

static void notify(struct tracees *tracees, struct tracee *tracee, int code) {
    tracee->report.signal = sent_by(code & 0x7f, code, own_tid(tracee), tracee->user);
    tracee->has_signal_info = true;
    stop(tracees, tracee, code);
}

void reports_stop_for_job(struct tracees *tracees, struct tracee *tracee) {
    tracee->has_job_news = false;
    if (tracee->is_seized) {
        notify(tracees, tracee,
               (tracee->job_signal != 0 ? tracee->job_signal : SIGTRAP) | PTRACE_EVENT_STOP << 8);
    } else {
        tracee->has_signal_info = false;
        stop(tracees, tracee, tracee->job_signal);
    }
}

void reports_stop_for_exit(struct tracees *tracees, struct tracee *tracee) {
    tracee->state = TRACEE_EXITING;
    tracee->report = (struct tracee_report){.kind = REPORT_EVENT};
    ptrace(PTRACE_GETEVENTMSG, tracee->name.tid, NULL, &tracee->report.event_message);
    ptrace(PTRACE_GETREGS, tracee->name.tid, NULL, &tracee->real_registers);
    registers_take_from_runtime(tracee);
    notify(tracees, tracee, SIGTRAP | PTRACE_EVENT_EXIT << 8);
}

static void take_summoned(struct tracees *tracees, struct tracee *tracee) {
    if (tracee->is_interrupted || tracee->has_job_news) {
        reports_stop_for_job(tracees, tracee);
    } else if (tracee->signals.count > 0) {
        siginfo_t *signals = tracee->signals.items;
        tracee->report.signal = signals[0];
        memmove(signals, signals + 1, --tracee->signals.count * sizeof *signals);
        stop_for_signal(tracees, tracee);
    }
}

static void take_event(struct tracees *tracees, struct tracee *tracee) {
    struct tracee_report *report = &tracee->report;
    if (report->event == PTRACE_EVENT_EXEC) {
        report->event_message = (uint64_t)tracee->former_tid;
    } else if (report->event != PTRACE_EVENT_SECCOMP) {
        report->event_message = (uint64_t)tracees_translate(tracee, (pid_t)report->event_message);
    }
    if (report->event <= PTRACE_EVENT_SECCOMP && (tracee->options >> report->event & 1) &&
        report->event != 0) {
        notify(tracees, tracee, (int)(SIGTRAP | report->event << 8));
    } else if (report->event == PTRACE_EVENT_EXEC && !tracee->is_seized) {
        VECTOR_PUSH(&tracee->signals, sent_by(SIGTRAP, SI_USER, own_tid(tracee), tracee->user));
    }
}

static void decide(struct tracees *tracees, struct tracee *tracee) {
    struct tracee_report *report = &tracee->report;
    switch (report->kind) {
    case REPORT_SUMMONED:
        take_summoned(tracees, tracee);
        break;
    case REPORT_SIGNAL:
        if (report->signal.si_signo > 0 && report->signal.si_signo < NSIG) {
            stop_for_signal(tracees, tracee);
        }
        break;
    case REPORT_SYSCALL_ENTRY:
    case REPORT_SYSCALL_EXIT:
        report->event_message = report->kind == REPORT_SYSCALL_ENTRY ? 1 : 2;
        notify(tracees, tracee, SIGTRAP | (tracee->options & PTRACE_O_TRACESYSGOOD ? SYSCALL_STOP_MARK : 0));
        break;
    case REPORT_EVENT:
        take_event(tracees, tracee);
        break;
    case REPORT_HANDLER:
        notify(tracees, tracee, SIGTRAP);
        break;
    default:
        break;
    }
}

void reports_take(struct tracees *tracees, struct tracee *tracee) {
    struct tracee_report *report = &tracee->report;
    if (!io_read_at(tracee->memory, report, sizeof *report, tracee->real_registers.rdi)) {
        reports_let_go(tracees, tracee, SIGTRAP);
        return;
    }
    tracee->is_summoned = false;
    report->has_stopped = false;
    registers_take_from_report(tracee);
    if (tracee->tracer.pid != 0) {
        decide(tracees, tracee);
    }
    if (tracee->state == TRACEE_RUNNING) {
        reports_resume(tracees, tracee, report->kind == REPORT_SIGNAL ? report->signal.si_signo : 0);
    }
}

/* A signal whose action is to stop the process is sent again by the runtime, and must then be let through. A
 * SIGCONT that has come since it was first sent cancels it. */
static int review_stopping_signal(struct tracee *tracee, int number) {
    if (!(STOPPING_SIGNALS & ~tracee->report.blocked & SIGNAL_BIT(number))) {
        return number;
    }
    char *status = proc_status_read(tracee->name.tid);
    uint64_t pending = tracees_signal_set(status, "SigPnd") | tracees_signal_set(status, "ShdPnd");
    uint64_t diverted = tracees_signal_set(status, "SigCgt") | tracees_signal_set(status, "SigIgn");
    free(status);
    VECTOR_EACH(info, &tracee->signals) {
        pending |= SIGNAL_BIT(info->si_signo);
    }
    if (diverted & SIGNAL_BIT(number)) {
        return number;
    }
    tracee->passed_signal = pending & SIGNAL_BIT(SIGCONT) ? 0 : number;
    return tracee->passed_signal;
}

static void choose_signal(struct tracee *tracee, int number) {
    struct tracee_report *report = &tracee->report;
    bool takes_signal = report->kind == REPORT_SIGNAL;
    if (number != 0 && (report->kind == REPORT_SYSCALL_ENTRY || report->kind == REPORT_SYSCALL_EXIT)) {
        sys(SYS_tgkill, tracee->name.pid, tracee->name.tid, number);
    }
    number = takes_signal && number != 0 ? review_stopping_signal(tracee, number) : 0;
    if (number != report->signal.si_signo) {
        const struct pid_chain tracer =
            number == 0 ? (struct pid_chain){0} : pid_chain_read(tracee->tracer.tid, "NSpid");
        report->signal =
            sent_by(number, SI_USER, pid_chain_at(&tracer, tracee->tracer_depth), tracee->mailbox->user);
    }
}

static void answer(struct tracee *tracee) {
    struct tracee_report *report = &tracee->report;
    registers_give_to_report(tracee);
    report->is_answered = true;
    report->is_attached = tracee->tracer.pid != 0;
    report->options = report->is_attached ? tracee->options : 0;
    report->resume_flags = report->is_attached ? tracee->resume_flags : 0;
    report->has_more = report->is_attached && tracee_has_more(tracee);
    report->interruption = tracee->interruption;
    tracee->interruption = 0;
    sys(SYS_pwrite64, tracee->memory, report, sizeof *report, tracee->real_registers.rdi);
}

void reports_let_go(struct tracees *tracees, struct tracee *tracee, int signal) {
    VECTOR_EACH(info, &tracee->signals) {
        sys(SYS_tgkill, tracee->name.pid, tracee->name.tid, info->si_signo);
    }
    ptrace(PTRACE_DETACH, tracee->name.tid, NULL, (long)signal);
    tracees_remove(tracees, tracee);
}

void reports_apply_options(struct tracee *tracee) {
    uint32_t real_options = PTRACE_O_TRACESYSGOOD | FOLLOWED_EVENTS | (tracee->options & PTRACE_O_TRACEEXIT);
    if (real_options != tracee->real_options) {
        tracee->real_options = real_options;
        ptrace(PTRACE_SETOPTIONS, tracee->name.tid, NULL, (long)real_options);
    }
}

void reports_resume(struct tracees *tracees, struct tracee *tracee, int signal) {
    if (tracee->state != TRACEE_EXITING) {
        choose_signal(tracee, signal);
        answer(tracee);
    }
    tracee->state = TRACEE_RUNNING;
    tracee->has_news = false;
    if (tracee->tracer.pid == 0) {
        reports_let_go(tracees, tracee, 0);
        return;
    }
    reports_apply_options(tracee);
    ptrace(PTRACE_CONT, tracee->name.tid, NULL, NULL);
}

void reports_detach(struct tracees *tracees, struct tracee *tracee, int signal) {
    tracees_wake_waiters(tracees, tracee->tracer.pid);
    tracee->tracer.pid = 0;
    switch (tracee->state) {
    case TRACEE_DEAD:
        tracees_remove(tracees, tracee);
        break;
    case TRACEE_RUNNING:
        tracees_summon(tracee);
        break;
    case TRACEE_LISTENING:
        ptrace(PTRACE_INTERRUPT, tracee->name.tid, NULL, NULL);
        break;
    default:
        reports_resume(tracees, tracee, signal);
    }
}
