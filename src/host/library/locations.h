/* Where traces live, and what they are called. Returned strings are the caller's to free. */
#pragma once

#include "host/trace/trace.h"

#define LATEST_LINK "latest-trace"

/* Makes the directory for a new trace: `requested`, or if that is NULL one named after `program`. */
char *locations_create_trace(const char *requested, const char *program);

/* These concern the `latest-trace` link in the trace's own directory. Those that change it return false if
 * they are not allowed to. */
bool locations_is_latest(const char *trace);
bool locations_is_latest_gone(const char *directory);
bool locations_mark_latest(const char *trace);
bool locations_forget_latest(const char *directory);

/* The path of the trace that the user means by `name`, which may be NULL. */
char *locations_find_trace(const char *name);
struct trace *locations_open_trace(const char *name);

/* Leaves `latest-trace` alone, unlike catalog_remove. */
bool locations_remove_trace(const char *trace);
