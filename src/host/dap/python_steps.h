/* Steps by Python's lines. A step follows the frames in which it may end, and is one run that ends where a
 * line of one of them begins. */
#pragma once

#include "host/dap/python_moves.h"
#include "host/dap/python_side.h"

struct stop python_step(struct adapter *adapter, struct step_request request);

/* The rest do nothing unless a step is under way. This adds to the side's traps. */
void python_steps_lay(struct adapter *adapter);

/* A thread is at a breakpoint. If a frame that the step may end in is coming into view there, this follows
 * and returns it. Otherwise it returns 0. */
uint64_t python_steps_meet(struct adapter *adapter, uint32_t tid);

/* Whether a thread that is at a breakpoint has come to the end of the step, in an extension module. */
bool python_steps_end_natively(struct adapter *adapter, uint32_t tid);

/* A followed frame has moved. Returns whether that ends the step, with or without a line. */
bool python_steps_take_move(struct adapter *adapter, const struct followed_frame *followed,
                            const struct python_move *move);

/* Returns whether a line that begins in that frame ends the step. */
bool python_steps_take_line(struct adapter *adapter, const struct followed_frame *followed);
