/* Opens a trace, and reads its chunks and files. Nothing in it is trusted before it is checked. */
#pragma once

#include "host/trace/contents.h"

/* `path` is a directory, or a packed trace. */
struct trace *trace_open(const char *path);
void trace_close(struct trace *trace);

/* The absolute path of the directory that holds its files, which is the caller's to free. */
char *trace_directory_path(const struct trace *trace);

/* Appends what a chunk holds. */
bool trace_read_chunk(struct trace *trace, const struct trace_chunk *chunk, struct byte_buffer *buffer);

/* Does most of that work now, for a chunk that will soon be wanted. */
void trace_read_ahead(struct trace *trace, const struct trace_chunk *chunk);

/* A file with its contents in place, or NULL. */
const struct trace_file *trace_load_file(struct trace *trace, uint32_t id);
void trace_unload_file(struct trace *trace, uint32_t id);

/* The same, for a caller that needs to know only that it is intact. The contents may not be in place. */
const struct trace_file *trace_check_file(struct trace *trace, uint32_t id);

/* A new descriptor for a file that has been checked, or -1. */
int trace_open_file(const struct trace *trace, const struct trace_file *file);
