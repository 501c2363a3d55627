/* The ways into and out of a function's code, or an inlined copy's, from its instructions. */
#pragma once

#include "core/base/registers.h"
#include "host/symbols/lookup.h"
#include "host/symbols/program.h"

/* A branch within the code that leads back to where a call begins. */
struct loop_back {
    uint64_t address;
    uint8_t condition; /* as a jcc encodes it, or ALWAYS_TAKEN */
};

#define ALWAYS_TAKEN 16

struct branches {
    VECTOR(struct loop_back) loops;
    VECTOR(uint64_t) exits; /* for an inlined copy: the instructions before which it is over */
};

/* `head` is the address at which its calls are counted. The caller frees both arrays. */
struct branches branches_of(const struct program *program, uint64_t bias, const struct code_point *function,
                            uint64_t head);

bool branch_is_taken(uint8_t condition, uint64_t flags);
