/* How much memory processes have, and how much more they could take. */
#pragma once

#include <sys/types.h>

#include "core/base/bytes.h"

/* The resident bytes of a process that no file backs, or 0 if it has gone. */
uint64_t memory_room_used_by(pid_t pid);

/* What the machine has available, or what is left under the limit of one of our control groups if that is
 * less. */
uint64_t memory_room_left(void);
