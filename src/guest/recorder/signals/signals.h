/* The real signal handler, and the program's view of masks and actions.
 *
 * The runtime needs the fault signals, so those are "owned": never really blocked, and pending in the thread
 * instead. For the rest the kernel's mask is the program's. The handler holds one of them at a time, and
 * blocks the others until it has been delivered. */
#pragma once

#include <signal.h>

#include "guest/recorder/base/thread.h"

#define OWNED_SIGNALS                                                                                        \
    (SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) |                    \
     SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGSYS))
#define UNBLOCKABLE_SIGNALS (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define STOPPING_SIGNALS                                                                                     \
    (SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

/* Values of si_code. */
#define SIGSYS_SECCOMP 1
#define SIGSYS_USER_DISPATCH 2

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
    _Atomic uint64_t owned_pending;
    stack_t alternate_stack;
    struct trap trap;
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

/* Removes the signal that is ready for delivery. The caller then applies the mask. */
bool signals_take_next(siginfo_t *info);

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
