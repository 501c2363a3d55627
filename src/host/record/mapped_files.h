/* Brings the files that programs map into the trace, and tells the runtime about their sites. Each function
 * returns the file's id, or 0 if its contents must be recorded some other way. */
#pragma once

#include "host/record/scan.h"
#include "host/record/session.h"

uint32_t mapped_files_add(struct session *session, int descriptor);

/* For a descriptor of another process. */
uint32_t mapped_files_add_remote(struct session *session, pid_t pid, pid_t tid, int descriptor);

/* For code that we have made, and that no file has. */
uint32_t mapped_files_add_made(struct session *session, const char *name, const void *bytes, size_t size,
                               const struct scan *scan);
uint32_t mapped_files_add_vdso(struct session *session);

/* Answers a MESSAGE_CLONE_FILE. */
int64_t mapped_files_clone_remote(struct session *session, const struct message *request);
