/* How `hunt` and `record` lead on to `reprise why`. */
#pragma once

#include <stdbool.h>

/* What `why` prints for a trace, for the caller to free; or NULL. It runs in a child, so that Ctrl-C, or a
 * trace that cannot be explained, costs only the explanation. */
char *explaining_ask(const char *trace, bool as_json);

/* Names the command if a process crashed. Scripts take stderr for the program's own, so only a terminal is
 * told. */
void explaining_suggest(const char *path, bool is_latest);
