/* Sorts the program's instructions by what the translator must do about them. */
#pragma once

#include <Zydis/Zydis.h>

#include "host/translate/emit.h"

enum instruction_class {
    CLASS_PLAIN,      /* runs as it is, once any rip-relative operand is mended */
    CLASS_NORMALISED, /* the same, and then the stub tidies what it stored */
    CLASS_JUMP_IF,
    CLASS_SHORT_BRANCH, /* loop and jrcxz, which have no long form */
    CLASS_JUMP,
    CLASS_CALL,
    CLASS_JUMP_INDIRECT,
    CLASS_CALL_INDIRECT,
    CLASS_RETURN,
    CLASS_EXIT, /* is not run in the cache at all */
    CLASS_UNDEFINED,
};

struct instruction {
    uint64_t pc;
    const uint8_t *bytes;
    uint8_t length;
    uint8_t class;
    uint8_t exit_kind;     /* for CLASS_EXIT and CLASS_NORMALISED */
    bool overwrites_flags; /* sets every arithmetic flag, whatever they were */
    bool is_rip_relative;
    bool
        is_generated; /* it is in volatile code, and has no patch; the caller of decode_instruction sets it */
    uint64_t target;  /* of a direct branch, or a rip-relative operand */
    ZydisDecodedInstruction decoded;
    ZydisDecoderContext context;
};

struct operands {
    uint8_t count;
    ZydisDecodedOperand items[ZYDIS_MAX_OPERAND_COUNT];
};

/* Returns false if the instruction goes on past the `size` bytes. */
bool decode_instruction(uint64_t pc, const uint8_t *bytes, size_t size, struct instruction *instruction);

/* Implicit ones too. This costs as much again as decoding the instruction. */
void decode_operands(const struct instruction *instruction, struct operands *operands);

/* The number of the general register that `name` is all or part of, or NO_REGISTER. */
uint8_t decode_register(ZydisRegister name);

/* Not for a rip-relative operand. */
struct memory_operand decode_memory(const struct instruction *instruction,
                                    const ZydisDecodedOperand *operand);

enum segment decode_segment(const ZydisDecodedOperand *operand);

/* The same, as ACCESS flags. */
uint16_t decode_segment_access(const ZydisDecodedOperand *operand);

bool decode_is_x87(const struct instruction *instruction);

/* For a string instruction with a rep prefix, its element size and REPEAT flags; otherwise 0. */
uint16_t decode_repetition(const struct instruction *instruction);

/* Whether it could write anywhere but the stack. */
bool decode_may_write_code(const struct instruction *instruction);

/* An operand's size and ACCESS flags. It neither reads nor writes unless it really touches memory. */
uint16_t decode_access(const struct instruction *instruction, const ZydisDecodedOperand *operand);

/* For an operand in memory. Calls and returns count. */
bool decode_is_push_or_pop(const ZydisDecodedOperand *operand);
