/* What can happen at each unit of some bytecode, found without running it. Between two *leaders* the line
 * does not change, so whoever sees them all can tell when a line begins, as sys.settrace would. */
#pragma once

#include "host/languages/python_code.h"

enum python_spot {
    SPOT_ENTRY = 1 << 0,
    SPOT_NEAR_ENTRY = 1 << 1, /* it must be seen too, to tell an entry from a repetition or a loop */
    SPOT_RESUME = 1 << 2,
    SPOT_YIELD = 1 << 3,
    SPOT_RETURN = 1 << 4,
    SPOT_LEADER = 1 << 5,
    SPOT_AFTER_PAIR = 1 << 6, /* the unit before is a leader that may run without being dispatched */
    SPOT_QUIET = 1 << 7,      /* a jump back to here begins no line */
    SPOT_HANDLER = 1 << 8,
    SPOT_CATCH = 1 << 9, /* the exception that is being handled goes no further */
    SPOT_ASYNC_END = 1 << 10,
    SPOT_RERAISE = 1 << 11,
    SPOT_LOOP_TO_ENTRY = 1 << 12,
    SPOT_TARGET = 1 << 13,
    SPOT_SILENT = 1 << 14, /* a leader that begins no line */
};

/* Returns the python_spots of each unit, on the heap. It reads the code's lines too. */
uint16_t *python_flow(const struct python *python, struct python_code *code);

/* What a frame is about to return, at a SPOT_RETURN. */
uint64_t python_result(const struct python *python, const struct python_code *code, uint64_t frame,
                       uint32_t unit);

/* The same, if the instruction itself says what; or 0 if that is on the stack. */
uint64_t python_returned_constant(const struct python *python, const struct python_code *code, uint32_t unit);

/* Shows the code objects that are defined within one, at any depth. In 3.10 it qualifies their names. */
typedef void python_code_visitor(void *context, struct python_code *code);
void python_each_inner_code(const struct python *python, const struct python_code *code,
                            python_code_visitor *visit, void *context);
