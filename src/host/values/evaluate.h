/* Works out terms in a frame. Only what a caller passed, and a library's thread-local block, allocate memory
 * or read debug information. */
#pragma once

#include "host/symbols/frames.h"
#include "host/values/terms.h"

struct evaluation {
    const struct program *program;
    const struct frame *frame;
    enum problem problem; /* the first; results mean nothing once there is one */
    uint64_t bad_address; /* for PROBLEM_MEMORY */
    unsigned callers;     /* how many have been asked what they passed */
};

number_bits evaluate_term(struct evaluation *evaluation, const struct term *term);
bool evaluate_memory(struct evaluation *evaluation, uint64_t address, void *bytes, size_t size);

/* Fills both arrays. The bits that are set in `missing` have been optimised out, which is no problem. */
void evaluate_pieces(struct evaluation *evaluation, const struct pieces *pieces, uint64_t offset, size_t size,
                     uint8_t *bytes, uint8_t *missing);

/* Notes the problem as a failure, and returns false. */
bool evaluate_failure(const struct evaluation *evaluation);

/* As it stands in place of a value. */
#define PROBLEM_TEXT_BYTES 96
void evaluate_describe_problem(const struct evaluation *evaluation, char text[PROBLEM_TEXT_BYTES]);
