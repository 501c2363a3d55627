/* Where traces live, and what they are called. Returned strings are the caller's to free. */
#pragma once

#include "host/base/heap.h"

#define LATEST_LINK "latest-trace"

/* The directory of traces that are recorded without -o, or NULL if the environment names none. */
char *locations_home(void);

/* Makes a private directory and any parents. */
bool locations_make_directories(const char *path);

/* Makes the directory for a new trace: `requested`, or if that is NULL one named after `program`. */
char *locations_create_trace(const char *requested, const char *program);

/* A path without its trailing slashes, and the two parts of such a path. */
char *locations_tidy(const char *path);
char *locations_parent(const char *path);
const char *locations_last_component(const char *path);

/* These concern the `latest-trace` link in the trace's own directory. Those that change it return false if
 * they are not allowed to. */
bool locations_is_latest(const char *trace);
bool locations_is_latest_gone(const char *directory);
bool locations_mark_latest(const char *trace);
bool locations_forget_latest(const char *directory);

/* The path of the trace that the user means by `name`, which may be NULL. */
char *locations_find_trace(const char *name);

/* Leaves `latest-trace` alone, unlike catalog_remove. */
bool locations_remove_trace(const char *trace);
