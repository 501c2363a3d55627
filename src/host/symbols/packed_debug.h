/* Puts the debug files of a packed trace where a debugger will find them. Those with a link's name lie beside
 * their file's copy already. For the rest there is a temporary tree of build-ids. */
#pragma once

#include "host/trace/debug_files.h"

struct packed_debug {
    struct debug_files debug;
    struct scratch tree; /* not open if it would be empty */
};

/* Reports any trouble, since a replay can do without. */
void packed_debug_open(struct packed_debug *packed, const struct trace *trace);
void packed_debug_close(struct packed_debug *packed);

/* Whether the trace has a debug file for a loaded file, and this machine has none. */
bool packed_debug_is_only_source(const struct packed_debug *packed, const struct trace_file *file);

/* The debug file that a debugger is looking for at `path`, if any. */
struct file_view packed_debug_resolve(const struct packed_debug *packed, const char *path);
