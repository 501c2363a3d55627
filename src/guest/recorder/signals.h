/* The real signal handler, and the program's view of masks and actions.
 *
 * The runtime needs the fault signals, so those are "owned": never really blocked, and pending in the thread
 * instead. For the rest the kernel's mask is the program's. The handler holds one of them at a time, and
 * blocks the others until it has been delivered. */
#pragma once

#include "guest/recorder/threads.h"

#define OWNED_SIGNALS                                                                                        \
    (SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) |                    \
     SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGSYS))
#define UNBLOCKABLE_SIGNALS (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define STOPPING_SIGNALS                                                                                     \
    (SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

#define HANDLER_DEFAULT 0UL
#define HANDLER_IGNORE 1UL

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

/* The mask that decides whether a signal is delivered. */
static inline uint64_t signals_effective_mask(const struct thread *thread) {
    return thread->has_wait_mask ? thread->wait_mask : thread->blocked;
}
