/* Conditions for breakpoints within the interpreter, by which the stub passes over code objects that are of
 * no interest. They only spare stops, and hold wherever they cannot tell. Each appends to a series of them.
 */
#pragma once

#include "host/dap/python_side.h"

/* The thread with this state is running, and its innermost frame is not known to be a library's. */
void python_require_own_thread(struct adapter *adapter, uint64_t thread, struct byte_buffer *conditions);

/* The same of the frame object in a register. With a `thread` of 0, any thread will do. */
void python_require_own_frame(struct adapter *adapter, uint64_t thread, enum register_index holder,
                              struct byte_buffer *conditions);

/* The first argument is a code object that begins no later than `line`, and whose string at the offset
 * `member` ends as `text` does. */
void python_require_code(const struct python *python, uint32_t member, const char *text, uint32_t line,
                         struct byte_buffer *conditions);
