/* The separate debug files that `pack` has added to a trace, and their index. */
#pragma once

#include "host/trace/debug_search.h"
#include "host/trace/trace.h"

#define DEBUG_INDEX_FILE "debug-files"

/* The index is a series of these, and then their XXH3. */
struct debug_entry {
    struct file_hash owner; /* the mapped file that it describes; zeros for a part that several share */
    struct file_hash hash;
    uint64_t size;
    char build_id[BUILD_ID_BYTES]; /* may be empty */
    char name[NAME_MAX + 1];       /* in the trace */
};

struct debug_file {
    struct debug_entry entry;
    struct file_view view;
};

struct debug_files {
    VECTOR(struct debug_file) files;
};

/* Maps and checks them all. A trace that was never packed has none. */
bool debug_files_load(const struct trace *trace, struct debug_files *debug);
void debug_files_free(struct debug_files *debug);

void debug_files_make_index(const struct debug_files *debug, struct byte_buffer *index);

const struct debug_file *debug_files_find(const struct debug_files *debug, struct file_hash owner);
