/* Readies a trace for another machine: finds the separate debug files of what it mapped, and writes them into
 * it, or writes everything into one file. */
#pragma once

#include "host/trace/debug_files.h"

struct pack {
    struct trace *trace;
    struct debug_files debug;
    size_t first_new;             /* of the debug files; those before are in the trace already */
    struct file_view build_files; /* the caller's, to take the place of the trace's unless it is empty */
};

/* `roots` are further directories of debug files. Close it even if this fails. */
bool pack_open(struct pack *pack, struct trace *trace, const struct name_list *roots);
void pack_close(struct pack *pack);

bool pack_write_in_place(const struct pack *pack);

/* Leaves the trace as it is. */
bool pack_write_archive(const struct pack *pack, const char *path);
