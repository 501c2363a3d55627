/* Does for the program what the kernel does when it delivers a signal or returns from a handler. */
#pragma once

#include "guest/recorder/signals/signals.h"

/* Delivers the signal that is ready, as effects of the open event. This and a trap are left for later in a
 * thread that is traced. */
void signal_deliver_next(void);
void signal_deliver_trap(const struct trap *trap);

/* The same for one that has been taken, and that the tracer has seen. `trap` is NULL unless it is a fault. */
void signal_deliver(const siginfo_t *info, const struct trap *trap);

/* Records the thread's trap as an event, and delivers it. */
void signal_deliver_fault(void);

/* The same for an instruction that the runtime stands in for, and that the program may not run. */
void signal_deliver_protection_fault(void);

/* The same for the trap that follows an instruction while the program has the trap flag set. */
void signal_deliver_step(void);

/* Delivers the trap with which the thread's syscall was answered, as effects of the open event. */
void signal_deliver_trapped_syscall(void);

/* Ends the process if the caller has a fatal signal, with no turn and so with no event, as SIGKILL would. */
void signal_end_if_doomed(void);

/* Carries out rt_sigreturn, and records its event. Returns false if a signal must be delivered first. */
bool signal_return_from_handler(void);

/* The alternate stack as sigaltstack reports it, and the setting of it, which returns a negative errno. */
stack_t signal_alternate_stack(void);
int64_t signal_set_alternate_stack(const stack_t *stack);

/* Goes on with the program for good, setting its registers, mask and alternate stack in one step. It uses
 * nothing of the thread's. */
_Noreturn void signal_leave_runtime(const struct registers *registers, uint64_t mask, const stack_t *stack);
