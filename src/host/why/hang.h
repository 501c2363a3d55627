/* Explains a process that was stopped from outside, or was still there when its recording ended. */
#pragma once

#include "host/trace/failed_process.h"
#include "host/why/explanation.h"

/* The visit stands at the failure. Returns whether that is a hang. If it is not, the visit is there again,
 * and the explanation is as it was. */
bool hang_explain(struct explanation *explanation, struct visit *visit, const struct trace_process *process);
