/* The movements of which a step by lines is made. Each takes a thread over many instructions at once, by
 * breakpoints on the places where it can come out. */
#pragma once

#include "host/dap/adapter.h"

/* Forwards over the code at the pc that belongs to one line, or one instruction if that leads who knows
 * where. Without `enters_calls` it may still stop within one, by recursion. */
struct stop strides_over_line(struct adapter *adapter, uint32_t tid, const struct frame *top,
                              bool enters_calls);

/* Until a frame of the present stack is the innermost: forwards to where it resumes, or back to its call. An
 * exception or a longjmp that passes it over ends this too, where that lands. */
struct stop strides_to_frame(struct adapter *adapter, uint32_t tid, const struct frame *frame,
                             bool is_reverse, bool is_interrupted);

/* From the first instruction of a function or of its stub in the PLT, to where its body begins. If that is
 * none of the user's code it does not move, and returns false. */
bool strides_into_function(struct adapter *adapter, uint32_t tid, const struct frame *top, struct stop *stop);

/* Going back has come to another function. If that was left by a jump, as longjmp is, its stack already looks
 * like that of where it lands. This then goes back to where it began, or failing that to a call. */
void strides_back_from_jump(struct adapter *adapter, uint32_t tid, const struct frame *top,
                            struct stop *stop);

/* Backwards over any loop within the present line. It may not move. */
struct stop strides_back_in_line(struct adapter *adapter, uint32_t tid, const struct frame *top);

/* Whether it has a line, and is not of the distribution's libraries, the language's own or an interpreter's.
 */
bool strides_is_users(struct adapter *adapter, const struct frame *frame);
