/* Random machine code: whatever the decoder accepts and is safe to run, among branches, calls and string
 * instructions. */
#pragma once

#include "core/base/registers.h"

#define PROGRAM_CODE_BYTES (4 * PAGE_BYTES)
#define PROGRAM_BYTES (PROGRAM_CODE_BYTES + 2 * PAGE_BYTES)

struct program {
    uint64_t base;
    uint64_t end; /* the address of the store that faults, with which it ends */
    struct registers registers;
    uint8_t memory[PROGRAM_BYTES]; /* code, a page of data, and a page of stack */
};

void program_generate(struct program *program, uint64_t base, uint64_t seed);

/* Replaces an instruction that has turned out to fault. */
void program_blank_out(struct program *program, uint64_t pc);
