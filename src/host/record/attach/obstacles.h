/* The reasons why a running process cannot be attached to. Each function notes the first that it finds, with
 * the remedy. */
#pragma once

#include "host/record/attach/freezing.h"
#include "host/record/supervisor/options.h"

/* Those that can be seen without touching it. */
bool obstacles_check(pid_t pid, struct keep_limit keep);

/* Those that show only in a stopped process. */
bool obstacles_check_frozen(const struct frozen_process *process);

/* Explains why freezing it failed with this errno. Returns false. */
bool obstacles_explain(pid_t pid, int error);

/* As /proc names its descriptors and its mappings. */
#define IO_URING_NAME "anon_inode:[io_uring]"
#define USES_IO_URING "process %d uses io_uring, which writes to its memory unseen; record it from its start"
