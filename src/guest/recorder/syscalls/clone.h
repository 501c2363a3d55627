/* The start of a new thread or process. */
#pragma once

/* For a child that shares its parent's memory, once it is on its own stack. */
_Noreturn void clone_child_start(void);
