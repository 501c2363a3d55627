/* Where each version of CPython keeps what differs between versions. A field that a version lacks is 0.
 * scripts/python_layouts.py says which member each one is. */
#pragma once

#include <stdint.h>

#define PYTHON_OPCODES 256

/* What an opcode does, as far as that matters here. A specialised opcode has the role of its family. */
enum python_role {
    ROLE_PLAIN = '.',
    ROLE_RESUME = 's',
    ROLE_RETURN = 'r',
    ROLE_RETURN_CONSTANT = 'k',
    ROLE_YIELD = 'y',
    ROLE_YIELD_FROM = 'Y',
    ROLE_EXTEND = 'x',
    ROLE_POP = 'p',
    ROLE_BEGIN_HANDLER = 'h',
    ROLE_MATCH = 'm',
    ROLE_JUMP_UNLESS_MATCH = 'M',
    ROLE_EXIT_WITH = 'w',
    ROLE_RAISE = 'R',
    ROLE_IMPORT = 'i',
    ROLE_NOT_TAKEN = 'n',
    ROLE_END_ASYNC_FOR = 'e',
    ROLE_END_LOOP = 'E', /* never begins a line, and may be skipped */
    ROLE_SEND = 'S',
    ROLE_SET_UP_HANDLER = 'H',
    ROLE_END_HANDLER = 'P',
    ROLE_RERAISE = 'Q',
    ROLE_MATCH_GROUP = 'g',
    ROLE_UNUSED = '-',
    ROLE_MAY_PAIR = '1', /* two of these may become a pair */
    ROLE_JUMP_FORWARD = 'f',
    ROLE_JUMP_BACKWARD = 'b',
    ROLE_JUMP_TO_SEND = 'B',
    ROLE_JUMP_ABSOLUTE = 'a',
    ROLE_PAIR = '2',        /* it runs the next instruction too, which is then not dispatched */
    ROLE_HIDDEN = '!',      /* the JIT has put it in the place of another */
    ROLE_TRACED_LINE = 'l', /* a tracer has, and python_bytecode.h gives that other */
    ROLE_TRACED_INSTRUCTION = 'I',
};

/* What an opcode does with values. */
enum python_action {
    ACTION_OTHER = '.', /* it only drops values, or pushes ones that are of no interest */
    ACTION_LOAD_LOCAL = 'l',
    ACTION_LOAD_CELL = 'd',
    ACTION_LOAD_GLOBAL = 'g',
    ACTION_LOAD_NAME = 'n',
    ACTION_LOAD_CONSTANT = 'c',
    ACTION_LOAD_NUMBER = '1',
    ACTION_LOAD_ATTRIBUTE = 'a',
    ACTION_LOAD_ITEM = 'i',
    ACTION_STORE_LOCAL = 's',
    ACTION_STORE_CELL = 'D',
    ACTION_STORE_NAME = 'N',
    ACTION_STORE_ATTRIBUTE = 'A',
    ACTION_STORE_ITEM = 'I',
    /* The argument of these three names two locals. */
    ACTION_LOAD_TWO = 'L',
    ACTION_STORE_TWO = 'S',
    ACTION_STORE_AND_LOAD = 'T',
    ACTION_MAKE_CELL = 'C',
    ACTION_MAKE_GENERATOR = 'G',
    ACTION_COPY = 'y',
    ACTION_SWAP = 'w',
    ACTION_ROTATE = 'W',
    ACTION_ROTATE_TWO = '2',
    ACTION_ROTATE_THREE = '3',
    ACTION_ROTATE_FOUR = '4',
    ACTION_DROP_SECOND = 'e',
    ACTION_COMPUTE = 'o',
    ACTION_DIVIDE = '/',
    ACTION_BINARY = 'b', /* its argument says which operator, or that it loads an item */
    ACTION_BUILD = 'B',
    ACTION_MAKE = 'm', /* its result owes nothing of interest to its operands */
    ACTION_PREPARE_CALL = 'p',
    ACTION_CALL = 'k',
    ACTION_ITERATE = 'f',
    ACTION_UNPACK = 'u',
    ACTION_TEST = 't',
    ACTION_JUMP = 'j',
    ACTION_RETURN = 'r',
    ACTION_RETURN_CONSTANT = 'K',
    ACTION_YIELD = 'Y',
    ACTION_RAISE = 'R',
};

/* What an opcode's argument adds to the depth of the stack. */
enum python_scale {
    SCALE_NONE = '.',
    SCALE_PLUS = '+',
    SCALE_MINUS = '-',
    SCALE_MINUS_TWICE = '=',
    SCALE_PLUS_LOW_BIT = 'b',
    SCALE_MINUS_LOW_BIT = 'B',
    SCALE_MINUS_THIRD_BIT = '4',
    SCALE_MINUS_FLAGS = 'f',
    SCALE_PLUS_BYTES = 'x',
};

#define PYTHON_NO_EFFECT 'm'

struct python_layout {
    unsigned minor;
    uint32_t runtime_interpreters, interpreter_next, interpreter_threads;
    uint32_t told_interpreter_next, told_interpreter_threads; /* where _Py_DebugOffsets has those two */
    uint32_t thread_next, thread_id, thread_cframe, thread_frame, thread_raised, thread_handled;
    uint32_t handled_value, handled_previous;
    uint32_t cframe_frame, cframe_previous;
    uint32_t frame_previous, frame_code, frame_globals, frame_builtins, frame_namespace, frame_instruction;
    uint32_t frame_is_entry, frame_owner, first_shim_owner, frame_slots;
    uint32_t code_flags, code_argument_count, code_keyword_count, code_first_line, code_constants, code_file;
    uint32_t code_names, code_name, code_lines, code_handlers, code_units;
    uint32_t code_slot_names, code_slot_kinds, code_cell_names, code_free_names;
    uint32_t code_monitoring, monitoring_lines, monitoring_opcodes;
    uint32_t function_name, type_name, type_keys, tuple_items, ascii_bytes, compact_bytes;
    uint32_t exception_arguments, exception_traceback;
    const char *roles;   /* a python_role for each opcode */
    const char *caches;  /* for each, '0' plus the units of cache that follow it */
    const char *actions; /* a python_action for each */
    /* What each adds to the depth of the stack: PYTHON_NO_EFFECT plus a constant, a python_scale, and another
     * constant if it jumps. */
    const char *effects, *scales, *jump_effects;
};

/* It ends with one whose `minor` is 0. */
extern const struct python_layout python_layouts[];
