/* Explains a Python exception, or the value of a Python expression, in Python's terms. */
#pragma once

#include "host/why/explanation.h"

/* The visit stands at the end of a process that exited with a status, or with `wanted` anywhere in one.
 * Returns false, with the visit where it was, if no exception is to blame. */
bool python_explain_failure(struct visit *visit, const struct moment_name *wanted,
                            struct explanation *explanation);

/* `value` is that of the expression in one of the visit's frames. */
void python_explain_value(struct visit *visit, const struct frame *frame, struct language_object value,
                          struct explanation *explanation);
