/* Just enough of a trace to hold files, for asking about their symbols without recording anything. */
#pragma once

#include "host/symbols/modules.h"

struct file_trace {
    struct scratch place;
    struct trace trace;
    struct modules *modules;
};

void file_trace_open(struct file_trace *made);
void file_trace_close(struct file_trace *made);

/* These return its id. `path` is the one that it had in the recording. */
uint32_t file_trace_add_bytes(struct file_trace *made, const char *path, const void *bytes, size_t size);
uint32_t file_trace_add(struct file_trace *made, const char *path);

/* Adds the files of a live process, which may be `self`. The map lasts until the next call. */
void file_trace_add_process(struct file_trace *made, const char *pid, struct address_map *mappings);

/* Removes every file, and begins again with no modules. */
void file_trace_empty(struct file_trace *made);
