/* The stops that a recorded tracer sees, each of which begins with a tracee's report and ends with our
 * answer.
 */
#pragma once

#include "host/record/tracing/tracees.h"

/* For a thread that is at the runtime's int3. */
void reports_take(struct tracees *tracees, struct tracee *tracee);

/* Shows the tracer that a thread which is in a report has been interrupted, stopped or continued. */
void reports_stop_for_job(struct tracees *tracees, struct tracee *tracee);

/* The same for the kernel's stop at a thread's end. */
void reports_stop_for_exit(struct tracees *tracees, struct tracee *tracee);

/* Asks the kernel for what the tracer's options need, while the thread is stopped. */
void reports_apply_options(struct tracee *tracee);

/* Ends a stop. If the thread no longer has a tracer, it is let go and removed. */
void reports_resume(struct tracees *tracees, struct tracee *tracee, int signal);

/* Takes a thread, in whatever state, from its tracer. It may be removed. */
void reports_detach(struct tracees *tracees, struct tracee *tracee, int signal);

/* Gives up a thread that is in any stop of the kernel's, and removes it. */
void reports_let_go(struct tracees *tracees, struct tracee *tracee, int signal);
