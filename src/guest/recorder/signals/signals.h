/* The real signal handler, and the program's view of masks and actions.
 *
 * The runtime needs the fault signals, so those are "owned": never really blocked, and pending in the thread
 * instead. For the rest the kernel's mask is the program's. The handler holds one of them at a time, and
 * blocks the others until it has been delivered. */
#pragma once

#include <signal.h>

#include "core/channel/signal_sets.h"
#include "guest/recorder/base/thread.h"

#define HANDLER_DEFAULT 0UL
#define HANDLER_IGNORE 1UL

#define OWNED_SIGNAL_COUNT 6

/* A fault, with what the kernel would put in a signal frame. */
struct trap {
    siginfo_t info;
    uint64_t error;
    uint64_t number;
    uint64_t address;
};

struct thread_signals {
    uint64_t blocked;
    uint64_t wait_mask; /* replaces `blocked` for the signal that ends a call like sigsuspend */
    bool has_wait_mask;
    bool is_stepping; /* the runtime last let it go with the trap flag set */
    /* The real handler sets these. */
    volatile bool has_held;
    volatile bool was_disturbed; /* by a signal that the program will not see */
    volatile bool is_recalled;   /* its `interrupt` is for the runtime's departure */
    /* A recorded process traces it, or has until lately. Its signals are then left to the tracing layer. */
    volatile bool is_traced;
    volatile bool is_summoned;  /* the supervisor has something for it to report */
    volatile bool is_reporting; /* cleared if nobody hears the report */
    volatile bool awaits_news;  /* of a tracee, later than `news_seen` */
    volatile bool is_postponing;
    uint32_t news_seen;
    uint64_t passed_breakpoint; /* where the resume flag keeps a hardware breakpoint from firing, or 0 */
    _Atomic uint64_t owned_pending;
    stack_t alternate_stack;
    struct trap trap;
    struct trap unreported_trap; /* for its tracer to see, unless the signal is 0 */
    siginfo_t held;
    siginfo_t owned_info[OWNED_SIGNAL_COUNT];
};

THREAD_PART(struct thread_signals, signals_of);

void signals_start_process(const struct inheritance *inherited);

/* Take over the actions of a process that is already running, and give them back. */
void signals_adopt_actions(void);
void signals_restore_actions(void);

/* The signals that the program ignores. */
uint64_t signals_ignored(void);

void signals_set_action(int number, const struct kernel_sigaction *action);

/* Whether the program's action for a signal ends the process. */
bool signals_is_fatal(int number);
bool signals_next_is_fatal(void);

/* Sets the kernel's mask alone. Returns false, and does nothing, if a signal is ready for delivery. */
bool signals_set_real_mask(uint64_t mask);

/* Change the kernel's mask come what may. The runtime must not fault while an owned signal is blocked. */
void signals_block(uint64_t set);
void signals_unblock_owned(void);

/* Sets the program's mask, on the same terms. */
bool signals_set_mask(uint64_t mask);

/* Brings the kernel's mask back in line with the program's. */
void signals_apply_mask(void);

/* Interrupts the thread if an owned signal is pending outside `mask`. */
void signals_notice_owned(uint64_t mask);

/* Removes the first pending owned signal that is in `set`. Returns false if there is none. */
bool signals_take_owned(uint64_t set, siginfo_t *info);

/* The signal that is ready for delivery, or NULL. */
const siginfo_t *signals_next(void);

/* Removes the signal that is ready for delivery. The caller then applies the mask. */
bool signals_take_next(siginfo_t *info);

/* Makes a signal pending again. */
void signals_put_back(const siginfo_t *info);

/* Whether there is a signal to deliver, or something for a tracer to see. */
bool signals_are_ready(void);

/* Sets the thread's `interrupt` only if there is still a reason. The second also applies the mask. */
void signals_review_interrupt(void);
void signals_release(void);

/* Between these, what is ready lets a syscall start, and interrupts it only if it sleeps. */
void signals_postpone(void);
void signals_end_postponement(void);

static inline bool signals_is_step(const siginfo_t *info) {
    return info->si_signo == SIGTRAP && info->si_code == TRAP_TRACE;
}

/* The mask that decides whether a signal is delivered. */
static inline uint64_t signals_effective_mask(const struct thread *thread) {
    return signals_of(thread)->has_wait_mask ? signals_of(thread)->wait_mask : signals_of(thread)->blocked;
}

/* Whether the thread's `interrupt` is for the runtime's departure alone. */
static inline bool signals_is_only_recalled(const struct thread *thread) {
    return signals_of(thread)->is_recalled && !signals_of(thread)->has_held;
}
