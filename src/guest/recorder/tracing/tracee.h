/* Does for a traced thread what the kernel does on the way back to the program: it stops for signals and for
 * the end of a syscall, and restarts a call that was interrupted. */
#pragma once

#include "guest/recorder/tracing/reports.h"

/* Called whenever the thread is about to leave the runtime. One that is not at an event is left interrupted,
 * for the scheduler to bring it to one. */
void tracee_attend(void);

/* Goes back to the program, if it stands at a hardware breakpoint that has fired already. */
void tracee_pass_breakpoint(void);

/* For a thread whose syscall has returned, and been recorded. */
void tracee_leave_syscall(void);

/* After the first event of a new image. */
void tracee_start_image(void);

/* The PTRACE_EVENT that the caller's tracer wants for a clone, or 0. */
uint32_t tracee_event_for_clone(uint64_t flags, uint64_t exit_signal);

/* Whether the child is to be traced too. */
bool tracee_passes_tracer_on(uint64_t flags, uint64_t exit_signal);

/* The supervisor follows every clone of a tracee that is not marked. And a tracee must be free to stop while
 * the child of its vfork runs, so it is for the caller to wait. */
uint64_t tracee_real_clone_flags(uint64_t flags, uint64_t exit_signal);

/* Prepares a thread that the caller is making, which after a fork is the caller itself. */
void tracee_describe_child(struct thread *child, bool is_traced);
