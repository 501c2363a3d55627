/* Explains a Python exception, or the value of a Python expression, in Python's terms. */
#pragma once

#include "host/why/explanation.h"

/* For a process that exited with a status; or with `wanted`, for the exception at that moment of one. Returns
 * false if there is none to blame. The visit may have no session, before or after. */
bool python_explain_failure(struct visit *visit, uint32_t pid, const struct moment_name *wanted,
                            struct explanation *explanation);

/* `value` is that of the expression in one of the visit's frames. */
void python_explain_value(struct visit *visit, const struct frame *frame, struct language_object value,
                          struct explanation *explanation);
