/* Brings the files that programs map into the trace, and tells the runtime about their sites. Each function
 * returns the file's id, or 0 if its contents must be recorded some other way. */
#pragma once

#include "host/record/session.h"

uint32_t mapped_files_add(struct session *session, int descriptor);

/* For a descriptor of another process. */
uint32_t mapped_files_add_remote(struct session *session, pid_t pid, pid_t tid, int descriptor);

uint32_t mapped_files_add_vdso(struct session *session);

/* Answers a MESSAGE_CLONE_FILE. */
int64_t mapped_files_clone_remote(struct session *session, const struct message *request);
