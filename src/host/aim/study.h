/* Replays the programs of a trace that have threads, or children that may share their memory, and adds what
 * they do to a lesson. */
#pragma once

#include "host/aim/lesson.h"

/* At `deadline`, on the monotonic clock, it makes do with what it has seen. */
bool study_trace(const char *path, const struct asked_lines *asked, uint64_t deadline, struct lesson *lesson);
