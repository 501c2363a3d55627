/* Whether the runtime can work under the seccomp filters that a thread already has. Trying could kill it, so
 * they are run here. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The thread is in a ptrace stop. */
bool filters_check(pid_t pid, pid_t tid);
