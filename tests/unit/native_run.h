/* The oracle for the translator: the processor itself, one step at a time. */
#pragma once

#include "core/base/xstate.h"
#include "unit/random_program.h"

#define MAX_NATIVE_STEPS 8192

struct native_run {
    size_t count;                              /* of instructions completed */
    struct registers before[MAX_NATIVE_STEPS]; /* each of them, and then the one that faults */
    struct xstate xstate;
    uint8_t memory[PROGRAM_BYTES];
};

/* First blanks out each instruction that faults before the program's end. */
void native_run(struct program *program, struct native_run *run);
