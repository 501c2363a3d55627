/* Collects the sources and .dwo files of a trace's programs, for `pack`. */
#pragma once

#include "host/base/directory.h"
#include "host/trace/contents.h"

struct gathered_files {
    struct byte_buffer whole; /* as host/trace/build_files.h has it; empty if the trace lacks none of them */
    size_t source_count;
    size_t split_count;
};

/* Keeps those that the trace has already, and reports what it leaves out. `roots` are further directories of
 * debug files. */
bool build_gathering_run(struct trace *trace, const struct name_list *roots, bool wants_sources,
                         struct gathered_files *gathered);
