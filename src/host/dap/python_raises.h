/* Stops for Python's exceptions, at the function that adds a frame to a traceback. */
#pragma once

#include "host/dap/adapter.h"

/* The filter's breakpoint. adapter.h describes these under struct language. */
void python_raises_place(struct adapter *adapter, struct user_breakpoint *breakpoint);
bool python_raises_is_hit(struct adapter *adapter, const struct user_breakpoint *breakpoint, uint32_t tid);

/* The body of a response to `exceptionInfo` for the one that the thread is raising, or NULL. */
json_t *python_raises_describe(struct adapter *adapter, uint32_t tid);

/* For a process that exited with a status, before there is a session: where the exception that it failed with
 * reached the user's code. */
bool python_raises_find_failure(struct adapter *adapter, uint32_t pid, struct moment_name *moment);
