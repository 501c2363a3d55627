/* Decodes the instructions of a code object, and its table of exception handlers. */
#pragma once

#include "host/languages/python_code.h"

#define PYTHON_NO_TARGET UINT32_MAX

struct python_bytecode {
    const struct python *python;
    const struct python_code *code;
    uint8_t *bytes;
};

/* Its places are units. */
struct python_instruction {
    uint32_t start; /* of its prefixes */
    uint32_t unit;
    uint32_t next;
    uint32_t argument;
    char role;
    uint8_t opcode;
};

/* The opcode of a code object's instruction at an address, as it would be if the program did not trace
 * itself. */
uint8_t python_opcode_at(const struct python *python, uint64_t code, uint64_t address);

/* The role of that, in a frame's code. */
char python_role_at(const struct python *python, uint64_t frame, uint64_t address);

/* The caller frees `bytes`. Its opcodes are those of python_opcode_at. */
struct python_bytecode python_bytecode_read(const struct python *python, const struct python_code *code);

/* Past the end there is one whose role is ROLE_UNUSED. */
struct python_instruction python_instruction_at(const struct python_bytecode *bytecode, uint32_t start);

/* Where it may jump to, or PYTHON_NO_TARGET. */
uint32_t python_target_of(struct python_instruction instruction);

/* Where the function's own instructions begin, after those that set up its cells or its generator. */
uint32_t python_entry_of(const struct python_bytecode *bytecode);

/* `depth` is that of the stack as the handler begins. 3.10 has no such table. */
typedef void python_handler_visitor(const void *context, uint32_t handler, uint32_t depth);
void python_each_handler(const struct python_bytecode *bytecode, python_handler_visitor *visit,
                         const void *context);
