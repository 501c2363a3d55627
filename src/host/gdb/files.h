/* Which file a debugger should read for the symbols of a recorded one. That is the original while it is
 * unchanged, since separate debug information and pretty-printers are found by its path, and otherwise the
 * trace's copy. It is also the copy if only that has its debug file beside it. */
#pragma once

#include <sys/stat.h>

#include "host/gdb/debug_view.h"
#include "host/replay/debuggee.h"

/* A path by which a recorded file has been known. */
struct file_name {
    char *path;
    uint32_t id;
    struct stat compared; /* what was at the path when `is_intact` was decided */
    bool is_intact;
    bool lacks_debug_file; /* here, while the trace has one */
};

/* A file that the client has open through the protocol. */
struct served_file {
    const uint8_t *bytes; /* NULL if the slot is free */
    size_t size;
    bool is_owned;
};

struct files {
    struct trace *trace;
    struct debuggee *debuggee;
    struct debug_view debug;
    bool are_served; /* the client fetches every file from us, under its recorded name */
    VECTOR(struct file_name) names;
    VECTOR(struct served_file) open;
};

void files_close_served(struct files *files);
void files_free(struct files *files);

/* Strings are the caller's to free. `name` is the path by which the program knew the file, or NULL. */

/* A path on this machine with the recorded contents. */
char *files_local_path(struct files *files, uint32_t id, const char *name);

/* What to call it when talking to the client. */
char *files_client_path(struct files *files, uint32_t id, const char *name);

/* The id of the recorded file that the client means, or 0. */
uint32_t files_resolve(struct files *files, const char *path);

/* gdb finds the dynamic linker by itself, so only serving files can put a changed one right. */
bool files_is_linker_intact(struct files *files);
