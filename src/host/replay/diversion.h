/* Runs the debuggee off its trace, for a function that the debugger calls. Just enough of a kernel is
 * imitated for such a function to allocate memory and to print. */
#pragma once

#include "host/replay/requests.h"

struct debuggee;
struct observer;

/* After this the debuggee no longer follows the trace, until a checkpoint is restored. Its state
 * can be changed, and a run moves only the request's `tid`, whose `until_ticks` may be TIME_NEVER. A fault
 * stops the run as a signal. Writes to stdout and stderr are printed and memory can be allocated; other
 * syscalls fail. */
void debuggee_divert(struct debuggee *debuggee);
bool debuggee_write(struct debuggee *debuggee, uint64_t address, const void *bytes, size_t size);
bool debuggee_set_thread(struct debuggee *debuggee, const struct thread_view *view);

/* What debuggee_run does during one. */
struct run_result diversion_run(struct debuggee *debuggee, const struct run_request *request,
                                struct observer *observer);
