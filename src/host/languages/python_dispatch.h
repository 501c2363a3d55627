/* The *handlers* of the interpreter's loop: the machine code that runs each opcode. No symbol names them, but
 * the loop jumps through a table of them. As one begins, the address of its instruction is in a register or
 * on the C stack, and from 3.11 has not yet been stored in the frame. */
#pragma once

#include "host/languages/python_frames.h"

/* A *home* is a register_index below PYTHON_FIRST_STACK_HOME, or after those a word of the C stack. */
#define PYTHON_FIRST_STACK_HOME 16
#define PYTHON_HOMES 128

/* Fills in python->handlers. Returns false, with a failure note, if the build has no such table. */
bool python_find_handlers(struct python *python);

static inline uint32_t python_home_offset(unsigned home) {
    return (home - PYTHON_FIRST_STACK_HOME) * (uint32_t)sizeof(uint64_t);
}

/* The loop's variables are most likely in a register that calls preserve. Another register often has a copy,
 * which only a rare handler spoils. */
static inline unsigned python_home_doubt(unsigned home) {
    return home >= PYTHON_FIRST_STACK_HOME ? 2 : home != RBX && home != RBP && home < R12;
}

uint64_t python_home_value(const struct python *python, const struct registers *registers, unsigned home);

/* How far past its instruction the loop's pointer is as a handler begins. */
static inline unsigned python_pointer_lead(const struct python *python) {
    return python->layout->minor == 10 ? PYTHON_UNIT_BYTES : 0;
}

/* If a home points to an instruction of the frame whose handler is at the pc: its unit. Otherwise
 * PYTHON_STORED_UNIT. */
uint32_t python_unit_in_home(const struct python *python, uint64_t frame, const struct registers *registers,
                             unsigned home);

/* The same for whichever home has one. */
uint32_t python_unit_being_dispatched(const struct python *python, uint64_t frame,
                                      const struct registers *registers);
