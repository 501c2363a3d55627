#include "guest/recorder/signals/signals.h"

#include <ucontext.h>

#include "core/base/vsyscall.h"
#include "core/channel/tracing.h"
#include "guest/recorder/base/failure.h"
#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/timers.h"
#include "guest/recorder/code/detours.h"
#include "guest/recorder/turns/turn.h"

#define POSTPONEMENT (1 * MILLISECOND)

THREAD_PART_STORAGE(signals_of);

static bool is_owned(int number) {
    return (OWNED_SIGNALS & SIGNAL_BIT(number)) != 0;
}

static siginfo_t *owned_info(struct thread *thread, int number) {
    return &signals_of(thread)->owned_info[__builtin_popcountl(OWNED_SIGNALS & (SIGNAL_BIT(number) - 1))];
}

static bool is_between(uint64_t pc, const char *start, const char *end) {
    return pc >= as_address(start) && pc < as_address(end);
}

static bool is_in_runtime(uint64_t pc) {
    return pc - RUNTIME_CODE < RUNTIME_CODE_BYTES;
}

/* Makes the handler return into the runtime. The runtime could not simply be called from here, as a handler
 * has neither the program's vector registers nor its protection keys. */
static void divert(struct thread *thread, greg_t *context, void (*entry)(void)) {
    registers_from_context(&thread->registers, context);
    thread->is_at_event = false;
    signals_of(thread)->passed_breakpoint =
        (uint64_t)context[REG_EFL] & FLAG_RESUME ? (uint64_t)context[REG_RIP] : 0;
    context[REG_RIP] = (greg_t)entry;
    context[REG_RSP] = (greg_t)thread;
    context[REG_EFL] = FLAGS_ALWAYS_SET;
}

static void handle_fault(struct thread *thread, const siginfo_t *info, greg_t *context) {
    uint64_t pc = entry_fold_gates((uint64_t)context[REG_RIP]);
    signals_of(thread)->trap = (struct trap){*info, (uint64_t)context[REG_ERR], (uint64_t)context[REG_TRAPNO],
                                             (uint64_t)context[REG_CR2]};
    if (guarded_copy_holds(pc) || is_between(pc, entry_access_start, entry_access_end)) {
        context[REG_RIP] = (greg_t)guarded_failure;
    } else if (pc == as_address(entry_syscall_end)) {
        context[REG_RAX] = RESULT_TRAPPED;
    } else if (is_between(pc, entry_resume_start, entry_resume_end) && info->si_code == SI_KERNEL) {
        /* A signal frame or a tracer has given the program an address that is not canonical. */
        context[REG_RIP] = (greg_t)entry_from_trap;
        context[REG_RSP] = (greg_t)thread;
        context[REG_EFL] = FLAGS_ALWAYS_SET;
    } else if (is_in_runtime(pc)) {
        runtime_fail(info->si_signo == SIGSYS ? "a seccomp filter from before the recording traps syscalls"
                                              : "the recorder crashed");
    } else {
        divert(thread, context, entry_from_trap);
    }
}

/* A step into a detour is on its way into the runtime already. */
static void end_step(struct thread *thread, greg_t *context) {
    context[REG_EFL] &= ~(greg_t)FLAG_TRAP;
    if (!detours_hold((uint64_t)context[REG_RIP])) {
        divert(thread, context, entry_leave);
    }
}

/* The supervisor tells a tracer of every stop, not knowing whether it has asked to hear of none. */
static bool is_declined(const struct thread *thread, const siginfo_t *info) {
    return tracing_is_disguised(info->si_signo, info->si_code) &&
           DISGUISED_CHILD_CODE - info->si_code >= CLD_TRAPPED &&
           (thread->process->actions[SIGCHLD].flags & SA_NOCLDSTOP);
}

static void hold(struct thread *thread, const siginfo_t *info, ucontext_t *context) {
    int number = info->si_signo;
    if (!is_owned(number) && !is_declined(thread, info)) {
        signals_of(thread)->held = *info;
        tracing_remove_disguise(&signals_of(thread)->held);
        signals_of(thread)->has_held = true;
        thread->interrupt = true;
        *(uint64_t *)&context->uc_sigmask |= ~OWNED_SIGNALS;
        if (signals_is_fatal(number)) {
            turn_hurry();
        }
        return;
    }
    signals_of(thread)->was_disturbed = true;
    if (is_owned(number) &&
        (thread->process->actions[number].handler != HANDLER_IGNORE ||
         (signals_of(thread)->blocked & SIGNAL_BIT(number)) || signals_of(thread)->is_traced)) {
        *owned_info(thread, number) = *info;
        signals_of(thread)->owned_pending |= SIGNAL_BIT(number);
        signals_notice_owned(signals_effective_mask(thread));
        if (signals_next_is_fatal()) {
            turn_hurry();
        }
    }
}

/* A tick ends the thread's syscall if the supervisor has news for it, or the runtime is to depart. */
static void notice_tick(struct thread *thread, const siginfo_t *info) {
    struct thread_signals *signals = signals_of(thread);
    if (info->si_errno == SUMMONS_MARK) {
        signals->is_traced = signals->is_summoned = thread->interrupt = true;
    }
    if (signals->awaits_news && signals->news_seen != TABLES->tracing_news) {
        thread->interrupt = true;
    }
    signals_of(thread)->was_disturbed = true;
    timers_count_work(info);
    messages_check_supervisor();
    if (runtime_is_departing() && !thread->is_awaited) {
        signals_of(thread)->is_recalled = thread->interrupt = true;
    }
}

/* The alarm outlasts the giving up of the token. */
static void set_postponement_alarm(struct thread *thread) {
    timers_set_alarm(POSTPONEMENT);
    timers_of(thread)->is_alarm_set = false;
}

static void review_postponement(struct thread *thread, uint64_t pc) {
    if (pc == as_address(entry_syscall_end) ||
        pc == as_address(entry_syscall_end) - SYSCALL_INSTRUCTION_BYTES) {
        thread->interrupt = true;
    } else {
        set_postponement_alarm(thread);
    }
}

static void real_handler(int number, siginfo_t *info, ucontext_t *context) {
    struct thread *thread = thread_current();
    greg_t *slots = context->uc_mcontext.gregs;
    uint64_t pc = entry_fold_gates((uint64_t)slots[REG_RIP]);
    if (signals_is_step(info) && signals_of(thread)->is_stepping) {
        end_step(thread, slots);
        return;
    }
    if (signals_of(thread)->is_stepping) {
        slots[REG_EFL] &= ~(greg_t)FLAG_TRAP; /* a fault or another signal has come in the trap's place */
    } else if (signals_is_step(info) && detours_begin_lead(pc)) {
        return; /* the program has set the trap flag, and only a patch's jump has run */
    }
    if (number == SIGTRAP && info->si_code == SI_KERNEL && signals_of(thread)->is_reporting) {
        signals_of(thread)->is_reporting = false;
        return;
    }
    /* A crash handler may send itself the fault that it caught, details and all. */
    bool is_resent = pc == as_address(entry_syscall_end) && number != SIGSYS;
    if (is_owned(number) && info->si_code > 0 && !is_resent) {
        handle_fault(thread, info, slots);
        return;
    }
    if (timers_sent(info)) {
        notice_tick(thread, info);
    } else {
        hold(thread, info, context);
    }
    if (signals_of(thread)->is_postponing) {
        review_postponement(thread, pc);
    }
    thread->attention = true;
    if (is_between(pc, entry_resume_start, entry_resume_end)) {
        slots[REG_RIP] = (greg_t)entry_leave;
        slots[REG_RSP] = (greg_t)thread;
    } else if (is_between(pc, entry_syscall_start, entry_syscall_end)) {
        if (thread->interrupt || timers_of(thread)->alarm_interrupts) {
            slots[REG_RIP] = (greg_t)entry_syscall_abort;
        }
    } else if (is_between(pc, entry_own_syscall_start, entry_own_syscall_end) && thread->interrupt) {
        slots[REG_RIP] = (greg_t)entry_syscall_abort;
    } else if (!is_in_runtime(pc) && !detours_hold(pc) && !vsyscall_is_entry(pc)) {
        divert(thread, slots, entry_leave);
    }
}

bool signals_is_fatal(int number) {
    const struct process *process = thread_current()->process;
    /* The kernel spares the first process of a pid namespace. */
    return process->actions[number].handler == HANDLER_DEFAULT && process->pid != 1 &&
           !((HARMLESS_SIGNALS | STOPPING_SIGNALS) & SIGNAL_BIT(number));
}

const siginfo_t *signals_next(void) {
    struct thread *thread = thread_current();
    uint64_t ready = signals_of(thread)->owned_pending & ~signals_effective_mask(thread);
    if (signals_of(thread)->has_held) {
        return &signals_of(thread)->held;
    }
    return ready == 0 ? NULL : owned_info(thread, __builtin_ctzl(ready) + 1);
}

bool signals_next_is_fatal(void) {
    const siginfo_t *next = signals_next();
    return next != NULL && signals_is_fatal(next->si_signo);
}

static bool needs_real_handler(int number) {
    return thread_current()->process->actions[number].handler > HANDLER_IGNORE || is_owned(number) ||
           signals_is_fatal(number);
}

void signals_set_action(int number, const struct kernel_sigaction *action) {
    thread_current()->process->actions[number] = *action;
    struct kernel_sigaction real = {action->handler, action->flags & (SA_NOCLDSTOP | SA_NOCLDWAIT), 0, 0};
    bool is_handled = action->handler > HANDLER_IGNORE;
    if (needs_real_handler(number)) {
        real.handler = (uint64_t)real_handler;
        real.flags |= SA_SIGINFO | SA_ONSTACK | KERNEL_SA_RESTORER;
        /* The kernel then decides which calls to restart, and the handler sees that from rip. */
        real.flags |= is_handled && !is_owned(number) ? action->flags & SA_RESTART : SA_RESTART;
        real.restorer = (uint64_t)sys_signal_return;
        real.mask = UINT64_MAX;
    }
    sys(SYS_rt_sigaction, number, &real, NULL, sizeof real.mask);
}

void signals_start_process(const struct inheritance *inherited) {
    signals_of(thread_current())->blocked = inherited->blocked_signals;
    signals_of(thread_current())->alternate_stack.ss_flags = SS_DISABLE;
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        bool is_ignored = (inherited->ignored_signals & SIGNAL_BIT(number)) != 0;
        struct kernel_sigaction action = {.handler = is_ignored ? HANDLER_IGNORE : HANDLER_DEFAULT};
        thread_current()->process->actions[number] = action;
        /* Setting an action that ignores a signal would discard one that is pending. */
        if (needs_real_handler(number)) {
            signals_set_action(number, &action);
        }
    }
}

void signals_adopt_actions(void) {
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        struct kernel_sigaction *action = &thread_current()->process->actions[number];
        sys(SYS_rt_sigaction, number, NULL, action, sizeof action->mask);
        if (needs_real_handler(number)) {
            signals_set_action(number, action);
        }
    }
}

void signals_restore_actions(void) {
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        const struct kernel_sigaction *action = &thread_current()->process->actions[number];
        if (needs_real_handler(number)) {
            sys(SYS_rt_sigaction, number, action, NULL, sizeof action->mask);
        }
    }
}

uint64_t signals_ignored(void) {
    uint64_t ignored = 0;
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        if (thread_current()->process->actions[number].handler == HANDLER_IGNORE) {
            ignored |= SIGNAL_BIT(number);
        }
    }
    return ignored;
}

bool signals_set_real_mask(uint64_t mask) {
    const uint64_t arguments[6] = {SIG_SETMASK, as_address(&mask), 0, sizeof mask};
    return !signals_of(thread_current())->has_held &&
           entry_own_syscall(SYS_rt_sigprocmask, arguments) != RESULT_RESTART;
}

void signals_block(uint64_t set) {
    sys(SYS_rt_sigprocmask, SIG_BLOCK, &set, NULL, sizeof set);
}

void signals_unblock_owned(void) {
    const uint64_t owned = OWNED_SIGNALS;
    sys(SYS_rt_sigprocmask, SIG_UNBLOCK, &owned, NULL, sizeof owned);
}

void signals_notice_owned(uint64_t mask) {
    struct thread *thread = thread_current();
    if (signals_of(thread)->owned_pending & ~mask) {
        thread->interrupt = true;
        thread->attention = true;
    }
}

bool signals_set_mask(uint64_t mask) {
    if (!signals_set_real_mask(mask & ~OWNED_SIGNALS)) {
        return false;
    }
    signals_of(thread_current())->blocked = mask & ~UNBLOCKABLE_SIGNALS;
    signals_notice_owned(mask);
    return true;
}

void signals_apply_mask(void) {
    signals_set_mask(signals_of(thread_current())->blocked);
}

bool signals_take_owned(uint64_t set, siginfo_t *info) {
    struct thread *thread = thread_current();
    uint64_t ready = signals_of(thread)->owned_pending & set;
    if (ready == 0) {
        return false;
    }
    int number = __builtin_ctzl(ready) + 1;
    *info = *owned_info(thread, number);
    signals_of(thread)->owned_pending &= ~SIGNAL_BIT(number);
    return true;
}

bool signals_take_next(siginfo_t *info) {
    struct thread *thread = thread_current();
    /* No other signal may be held before the mask for this one's handler is in place. */
    if (!signals_of(thread)->has_held) {
        signals_block(~OWNED_SIGNALS);
    }
    thread->interrupt = false;
    if (!signals_of(thread)->has_held) {
        return signals_take_owned(~signals_effective_mask(thread), info);
    }
    *info = signals_of(thread)->held;
    signals_of(thread)->has_held = false;
    return true;
}

void signals_put_back(const siginfo_t *info) {
    struct thread *thread = thread_current();
    if (is_owned(info->si_signo)) {
        *owned_info(thread, info->si_signo) = *info;
        signals_of(thread)->owned_pending |= SIGNAL_BIT(info->si_signo);
    } else {
        sys(SYS_rt_tgsigqueueinfo, thread->process->pid, thread->tid, info->si_signo, info);
    }
}

bool signals_are_ready(void) {
    const struct thread *thread = thread_current();
    const struct thread_signals *signals = signals_of(thread);
    return signals->has_held || signals->is_summoned || signals->unreported_trap.info.si_signo != 0 ||
           (signals->owned_pending & ~signals_effective_mask(thread));
}

void signals_review_interrupt(void) {
    struct thread *thread = thread_current();
    thread->interrupt = false;
    if (signals_are_ready() || signals_of(thread)->is_recalled) {
        thread->interrupt = thread->attention = true;
    }
}

void signals_release(void) {
    signals_review_interrupt();
    signals_apply_mask();
}

void signals_postpone(void) {
    struct thread *thread = thread_current();
    thread->interrupt = false;
    signals_of(thread)->is_postponing = true;
    set_postponement_alarm(thread);
}

void signals_end_postponement(void) {
    struct thread *thread = thread_current();
    if (signals_of(thread)->is_postponing) {
        signals_of(thread)->is_postponing = false;
        timers_of(thread)->is_alarm_set = true;
        timers_cancel_alarm();
        signals_review_interrupt();
    }
}
