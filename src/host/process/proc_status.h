/* What /proc says of a process or thread, mappings apart. */
#pragma once

#include <sys/types.h>

#include "host/base/heap.h"

struct thread_list {
    pid_t *items;
    size_t count;
    size_t capacity;
};

/* Returns -1, and sets errno, if it cannot be opened. */
int proc_status_open_directory(pid_t tid);

/* The threads that have not ended, with the leader first if it is among them. */
struct thread_list proc_status_list_threads(pid_t pid);
struct thread_list proc_status_list_processes(void);
bool proc_status_is_live(pid_t tid);

/* These are about all the threads of a process: whether none is left, and whether any is stopped, by a signal
 * or a debugger. */
bool proc_status_has_ended(pid_t pid);
bool proc_status_is_stopped(pid_t pid);

/* The text of the status file, which is the caller's to free; empty if there is none. */
char *proc_status_read(pid_t tid);

/* What follows "NAME:" and its blanks, to the end of the text; or "". */
const char *proc_status_field(const char *status, const char *name);
uint64_t proc_status_number(const char *status, const char *name);

/* For the process of a directory in /proc, the number of its namespace of a kind, such as "ipc"; or 0 if that
 * is ours. */
uint32_t proc_status_other_namespace(int directory, const char *kind);

static inline bool proc_status_shares_namespace(int directory, const char *kind) {
    return proc_status_other_namespace(directory, kind) == 0;
}
