/* Puts the debug files of a packed trace where gdb will find them. Those with a link's name lie beside their
 * file's copy already. For the rest there is a temporary tree of build-ids, and all can be served. */
#pragma once

#include "host/trace/debug_files.h"

struct debug_view {
    struct debug_files debug;
    struct scratch tree; /* not open if it would be empty */
};

/* Reports any trouble, since a replay can do without. */
void debug_view_open(struct debug_view *view, const struct trace *trace);
void debug_view_close(struct debug_view *view);

/* Whether the trace has a debug file for a loaded file, and this machine has none. */
bool debug_view_is_only_source(const struct debug_view *view, const struct trace_file *file);

/* The debug file that a client is looking for at `path`, if any. */
struct file_view debug_view_resolve(const struct debug_view *view, const char *path);
