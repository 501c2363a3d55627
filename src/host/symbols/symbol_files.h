/* Which file a debugger should read for the symbols of a recorded one. That is the original while it is
 * unchanged, since separate debug information and pretty-printers are found by its path, and otherwise the
 * trace's copy. It is also the copy if only that has its debug file beside it. */
#pragma once

#include <sys/stat.h>

#include "host/symbols/packed_debug.h"
#include "host/symbols/program.h"

/* A path by which a recorded file has been known. */
struct file_name {
    char *path;
    uint32_t id;
    struct stat compared; /* what was at the path when `is_intact` was decided */
    bool is_intact;
    bool lacks_debug_file; /* here, while the trace has one */
};

struct symbol_files {
    struct trace *trace;
    struct packed_debug debug;
    VECTOR(struct file_name) names;
};

void symbol_files_open(struct symbol_files *files, struct trace *trace);
void symbol_files_close(struct symbol_files *files);

/* Strings are the caller's to free, and safe to print. `name` is the path by which the program knew the file,
 * or NULL. */

/* A path on this machine with the recorded contents. */
char *symbol_files_local_path(struct symbol_files *files, uint32_t id, const char *name);

/* The path that it had in the recording, whatever is there now, for a reader that gets the contents from us.
 */
char *symbol_files_recorded_path(struct symbol_files *files, uint32_t id, const char *name);

/* The id of the recorded file that has or was given this path, or 0. */
uint32_t symbol_files_resolve(struct symbol_files *files, const struct program *program, const char *path);

/* Whether the path that the executable gives for the dynamic linker still holds the recorded one. */
bool symbol_files_is_linker_intact(struct symbol_files *files, const struct program *program);
