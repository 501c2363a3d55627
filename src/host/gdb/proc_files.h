/* What /proc would say about the recorded process, as far as the trace knows. gdb reads it for `info proc`,
 * to find the vDSO, and to choose what goes into a core file. */
#pragma once

#include "host/gdb/server_state.h"

/* Whether a path is that of a file in the process's directory. */
bool proc_files_is(const struct server *server, const char *path, const char *name);
/* Appends a file's contents. Returns false, noting no failure, if there is no such file. */
bool proc_files_read(struct server *server, const char *path, struct byte_buffer *text);
/* The target is the caller's to free. NULL if there is no such link. */
char *proc_files_read_link(struct server *server, const char *path);
