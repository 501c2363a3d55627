/* Where traces live, and what they are called. Returned strings are the caller's to free. */
#pragma once

#include "host/base/heap.h"

/* The directory of traces that are recorded without -o, or NULL if the environment names none. */
char *locations_home(void);

/* Makes a private directory and any parents. */
bool locations_make_directories(const char *path);

/* Makes the directory for a new trace: `requested`, or if that is NULL one named after `program`. */
char *locations_create_trace(const char *requested, const char *program);

void locations_mark_latest(const char *trace);

/* The path of the trace that the user means by `name`, which may be NULL. */
char *locations_find_trace(const char *name);

/* Removes a directory that holds only files. */
void locations_remove_trace(const char *trace);
