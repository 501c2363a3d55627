#include "guest/recorder/tracing/tracee.h"

#include <errno.h>
#include <linux/sched.h>
#include <sys/ptrace.h>

#include "guest/recorder/base/threads.h"
#include "guest/recorder/signals/delivery.h"
#include "guest/recorder/turns/events.h"

/* `handler` is the action that is about to run, or NULL. Returns whether it changed the registers. */
static bool settle_syscall(struct registers *registers, const struct kernel_sigaction *handler) {
    struct thread_tracee *tracee = tracee_of(thread_current());
    int64_t code = tracee->is_in_syscall ? (int64_t)registers->value[RAX] : 0;
    tracee->is_in_syscall = false;
    if (code != RESTART_IF_ASKED && code != RESTART_ALWAYS && code != RESTART_UNLESS_HANDLED &&
        code != RESUME_UNLESS_HANDLED) {
        return false;
    }
    if (handler != NULL && code != RESTART_ALWAYS &&
        !(code == RESTART_IF_ASKED && (handler->flags & SA_RESTART))) {
        registers->value[RAX] = (uint64_t)-EINTR;
        return true;
    }
    registers->value[RAX] = code == RESUME_UNLESS_HANDLED ? SYS_restart_syscall : (uint64_t)tracee->syscall;
    registers->value[RIP] -= SYSCALL_INSTRUCTION_BYTES;
    return true;
}

static void deliver(const siginfo_t *info, const struct trap *trap) {
    struct thread *thread = thread_current();
    struct thread_tracee *tracee = tracee_of(thread);
    const struct kernel_sigaction *action = &thread->process->actions[info->si_signo];
    if (trap == NULL && (signals_effective_mask(thread) & SIGNAL_BIT(info->si_signo))) {
        signals_put_back(info);
        return;
    }
    bool is_handled = action->handler > HANDLER_IGNORE;
    event_begin(STOP_HERE, 0);
    if (is_handled) {
        settle_syscall(&thread->registers, action);
        thread->registers.value[RFLAGS] &= tracee->forces_trap_flag ? ~FLAG_TRAP : UINT64_MAX;
        tracee->forces_trap_flag = false;
        event_add_registers(RECORD_REGISTERS, ALL_REGISTERS);
    }
    signal_deliver(info, trap);
    event_commit();
    if (is_handled && (tracee->resume_flags & RESUME_FOR_STEP)) {
        reports_make(&(struct tracee_report){.kind = REPORT_HANDLER});
    }
}

static void report_next_signal(struct thread *thread) {
    struct thread_signals *signals = signals_of(thread);
    struct tracee_report report = {.kind = REPORT_SIGNAL};
    const struct trap trap = signals->unreported_trap;
    if (trap.info.si_signo != 0) {
        report.signal = trap.info;
        signals->unreported_trap.info.si_signo = 0;
    } else if (!signals_take_next(&report.signal)) {
        if (!signals->is_summoned) {
            return;
        }
        report.kind = REPORT_SUMMONED;
    } else if (signals_effective_mask(thread) & SIGNAL_BIT(report.signal.si_signo)) {
        signals_put_back(&report.signal);
        return;
    }
    reports_make(&report);
    if (report.signal.si_signo != 0) {
        deliver(&report.signal, report.signal.si_signo == trap.info.si_signo ? &trap : NULL);
    }
}

static void forget_tracer(struct thread *thread) {
    if (tracee_of(thread)->forces_trap_flag) {
        struct registers registers = thread->registers;
        registers.value[RFLAGS] &= ~FLAG_TRAP;
        reports_set_registers(&registers);
        tracee_of(thread)->forces_trap_flag = false;
    }
    signals_of(thread)->is_traced = false;
    if (signals_of(thread)->is_summoned) {
        signals_of(thread)->is_traced = true; /* by another already */
    }
    bool has_tracee = false;
    FOR_EACH_THREAD(other) {
        has_tracee |= signals_of(other)->is_traced;
    }
    runtime.has_tracee &= has_tracee;
}

void tracee_attend(void) {
    struct thread *thread = thread_current();
    struct thread_signals *signals = signals_of(thread);
    if (signals->is_summoned && !thread->interrupt) {
        thread->interrupt = thread->attention = true;
    }
    if (!thread->is_at_event) {
        return;
    }
    for (signals_review_interrupt(); signals_are_ready(); signals_release()) {
        report_next_signal(thread);
    }
    struct registers registers = thread->registers;
    if (settle_syscall(&registers, NULL)) {
        reports_set_registers(&registers);
    }
    if (!tracee_of(thread)->is_attached) {
        forget_tracer(thread);
    }
}

/* The kernel reports these before the call has its result. */
static void report_event(struct thread *thread) {
    struct thread_tracee *tracee = tracee_of(thread);
    struct tracee_report report = {
        .kind = REPORT_EVENT, .event = tracee->event, .event_message = tracee->event_message};
    tracee->event = 0;
    reports_make(&report);
}

void tracee_leave_syscall(void) {
    struct thread *thread = thread_current();
    const struct thread_tracee *tracee = tracee_of(thread);
    if (tracee->event != 0) {
        report_event(thread);
    }
    if (tracee->resume_flags & RESUME_TO_SYSCALL) {
        reports_make(&(struct tracee_report){.kind = REPORT_SYSCALL_EXIT});
    } else if (tracee->resume_flags == RESUME_FOR_STEP &&
               signals_of(thread)->unreported_trap.info.si_signo == 0) {
        struct trap *step = &signals_of(thread)->unreported_trap;
        *step = (struct trap){.info = {.si_signo = SIGTRAP, .si_code = TRAP_BRKPT}};
        step->info.si_addr = as_pointer(thread->registers.value[RIP]);
    }
    signals_release();
}

void tracee_start_image(void) {
    struct thread *thread = thread_current();
    signals_of(thread)->is_traced = true;
    *tracee_of(thread) =
        (struct thread_tracee){.is_in_syscall = true, .syscall = SYS_execve, .event = PTRACE_EVENT_EXEC};
    tracee_leave_syscall();
}

uint32_t tracee_event_for_clone(uint64_t flags, uint64_t exit_signal) {
    uint32_t event = exit_signal == SIGCHLD ? PTRACE_EVENT_FORK : PTRACE_EVENT_CLONE;
    event = flags & CLONE_VFORK ? PTRACE_EVENT_VFORK : event;
    return !(flags & CLONE_UNTRACED) && tracee_wants_event(thread_current(), event) ? event : 0;
}

bool tracee_passes_tracer_on(uint64_t flags, uint64_t exit_signal) {
    return tracee_event_for_clone(flags, exit_signal) != 0 ||
           ((flags & CLONE_PTRACE) && tracee_of(thread_current())->is_attached);
}

uint64_t tracee_real_clone_flags(uint64_t flags, uint64_t exit_signal) {
    if (!tracee_of(thread_current())->is_attached) {
        return flags;
    }
    flags = tracee_passes_tracer_on(flags, exit_signal) ? flags & ~(uint64_t)CLONE_UNTRACED
                                                        : flags | CLONE_UNTRACED;
    return flags & ~(uint64_t)(CLONE_PTRACE | CLONE_VFORK);
}

void tracee_describe_child(struct thread *child, bool is_traced) {
    const struct thread_tracee parent = *tracee_of(thread_current());
    child->registers.value[RFLAGS] &= parent.forces_trap_flag ? ~FLAG_TRAP : UINT64_MAX;
    *tracee_of(child) = (struct thread_tracee){.is_in_syscall = is_traced, .syscall = parent.syscall};
    signals_of(child)->is_traced = signals_of(child)->is_summoned = is_traced;
}

void tracee_pass_breakpoint(void) {
    const uint64_t *value = thread_current()->registers.value;
    if (signals_of(thread_current())->passed_breakpoint == value[RIP]) {
        entry_step(value[RFLAGS] | FLAG_RESUME);
    }
}
