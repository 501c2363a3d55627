/* Finds what kind of failure a process had, and goes to where it began. */
#pragma once

#include "host/trace/failed_process.h"
#include "host/why/explanation.h"

/* Fills in the explanation's kind, signal, failure and message. The visit is left at the failure: a signal's
 * first delivery, a throw, a panic or the exit. Returns false if nothing is left to do: the inquiry has
 * failed, or it was Python's exception and has been explained. */
bool failure_go_to(struct explanation *explanation, struct visit *visit, const struct trace_process *process);

/* Notes the crashes of other processes, which the explanation leaves out. */
void failure_note_others(struct inquiry *inquiry, const struct trace_process *process);
