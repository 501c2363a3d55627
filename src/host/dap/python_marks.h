/* Finds the bytecode of Python's breakpoints, and watches for the interpreter to read it. Code objects are
 * found by searching memory. As the session runs, more come: forwards with each module that begins, and
 * backwards where they are freed. */
#pragma once

#include "host/dap/python_moves.h"
#include "host/dap/python_side.h"

/* Marks what there is of a breakpoint at present. Returns whether some of the user's own code has it. */
bool python_marks_resolve(struct adapter *adapter, struct user_breakpoint *breakpoint);

/* Adds to the side's traps. */
void python_marks_lay(struct adapter *adapter, bool is_reverse);

/* Where code objects appear. */
uint64_t python_marks_source(const struct python *python, bool is_reverse);

/* A thread is there. */
void python_marks_meet(struct adapter *adapter, uint32_t tid, bool is_reverse);

/* A thread is reading that address. Returns the frame that may be about to run it as bytecode, or 0. */
uint64_t python_marks_reader(struct adapter *adapter, uint32_t tid, uint64_t address, bool *is_warning);

/* Whether the line that begins at a unit is a breakpoint's. */
bool python_marks_has_line(const struct adapter *adapter, const struct user_breakpoint *breakpoint,
                           const struct python_move *move, uint32_t unit);
