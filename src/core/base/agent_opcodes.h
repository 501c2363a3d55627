/* The bytecode of gdb's agent expressions, for what evaluates them and what compiles them. An operand follows
 * its opcode, most significant byte first, and a jump's is an offset from the start of the expression. */
#pragma once

#define AGENT_STACK_DEPTH 32

/* The numbers are those of the target description in host/gdb/register_set.c. From R8 to RFLAGS they are the
 * register_index. */
#define AGENT_FIRST_EIGHT_REGISTERS                                                                          \
    { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP }
enum { AGENT_FS_BASE = 58, AGENT_GS_BASE = 59 };

/* From "Bytecode Descriptions" in gdb's manual. */
enum agent_opcode {
    OP_ADD = 0x02,
    OP_SUBTRACT = 0x03,
    OP_MULTIPLY = 0x04,
    OP_DIVIDE_SIGNED = 0x05,
    OP_DIVIDE_UNSIGNED = 0x06,
    OP_REMAINDER_SIGNED = 0x07,
    OP_REMAINDER_UNSIGNED = 0x08,
    OP_SHIFT_LEFT = 0x09,
    OP_SHIFT_RIGHT_SIGNED = 0x0a,
    OP_SHIFT_RIGHT_UNSIGNED = 0x0b,
    OP_TRACE = 0x0c,
    OP_TRACE_QUICK = 0x0d,
    OP_LOGICAL_NOT = 0x0e,
    OP_AND = 0x0f,
    OP_OR = 0x10,
    OP_XOR = 0x11,
    OP_NOT = 0x12,
    OP_EQUAL = 0x13,
    OP_LESS_SIGNED = 0x14,
    OP_LESS_UNSIGNED = 0x15,
    OP_SIGN_EXTEND = 0x16,
    OP_LOAD_8 = 0x17,
    OP_LOAD_16 = 0x18,
    OP_LOAD_32 = 0x19,
    OP_LOAD_64 = 0x1a,
    OP_IF_GOTO = 0x20,
    OP_GOTO = 0x21,
    OP_CONSTANT_8 = 0x22,
    OP_CONSTANT_16 = 0x23,
    OP_CONSTANT_32 = 0x24,
    OP_CONSTANT_64 = 0x25,
    OP_REGISTER = 0x26,
    OP_END = 0x27,
    OP_DUPLICATE = 0x28,
    OP_POP = 0x29,
    OP_ZERO_EXTEND = 0x2a,
    OP_SWAP = 0x2b,
    OP_TRACE_STRING = 0x2f,
    OP_TRACE_16 = 0x30,
    OP_PICK = 0x32,
    OP_ROTATE = 0x33,
    OPCODE_LIMIT
};
