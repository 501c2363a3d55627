/* An instruction, as far as following a value through it needs. */
#pragma once

#include "host/translate/decode.h"

/* The general registers keep their register_index. All of the x87's count as one. */
enum {
    FIRST_VECTOR = GENERAL_REGISTER_COUNT,
    FIRST_MASK = FIRST_VECTOR + 32,
    THE_FLAGS = FIRST_MASK + 8,
    THE_X87,
    IN_MEMORY,
    AN_ADDRESS, /* what lea computes */
    A_CONSTANT,
    UNFOLLOWED,
};

#define MOST_OPERANDS 6

struct operand {
    uint8_t holder; /* a register, or one of the last four above */
    uint8_t offset; /* 1 for ah and the like */
    uint8_t size;
    bool is_read;
    bool is_written;
    bool is_hidden;
    uint8_t base; /* or NO_REGISTER */
    uint8_t index;
    uint8_t scale;
    uint8_t segment; /* FS_BASE, GS_BASE or 0 */
    uint64_t number; /* a constant, or a displacement; one from rip has been made absolute */
};

struct machine_operation {
    uint64_t pc;
    uint64_t written; /* a bit for each register */
    uint16_t mnemonic;
    uint8_t category;
    uint8_t class;
    uint8_t length;
    uint8_t mask; /* the register that chooses which elements are written, or 0 */
    uint8_t element_size;
    uint8_t operand_count;
    uint8_t rule;   /* flow.c's */
    bool is_masked; /* by that, or by a vector */
    bool is_atomic;
    bool is_repeated;
    struct operand operands[MOST_OPERANDS];
};

/* What cannot be decoded has no operands, and a length of 0. */
void operation_decode(uint64_t pc, const uint8_t *bytes, size_t size, struct machine_operation *operation);

/* The first operand in memory that is written, or else read; or NULL. */
const struct operand *operation_memory(const struct machine_operation *operation, bool is_written);

/* It only puts a register on the stack, or takes it back. */
static inline bool operation_saves_or_restores(const struct machine_operation *operation) {
    return operation->mnemonic == ZYDIS_MNEMONIC_PUSH || operation->mnemonic == ZYDIS_MNEMONIC_POP ||
           operation->mnemonic == ZYDIS_MNEMONIC_LEAVE;
}

static inline bool operation_branches(const struct machine_operation *operation) {
    return operation->class == CLASS_JUMP_IF;
}

#define EACH_OPERAND(operand, operation)                                                                     \
    for (const struct operand *operand /* NOLINT(bugprone-macro-parentheses) */ = (operation)->operands;     \
         (operand) < (operation)->operands + (operation)->operand_count; (operand)++)
