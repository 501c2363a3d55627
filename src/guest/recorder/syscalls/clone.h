/* The start of a new thread or process. */
#pragma once

#include <stdint.h>

/* For a child that shares its parent's memory, once it is on its own stack. */
_Noreturn void clone_child_start(void);

/* The thread that made the caller, or 0 if it has called exec since. */
uint32_t clone_parent_thread(void);
