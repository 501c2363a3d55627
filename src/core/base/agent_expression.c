#include "core/base/agent_expression.h"

#include "core/base/agent_opcodes.h"

/* gdb never emits a loop, so only a malformed expression comes near this. */
#define MOST_OPERATIONS 65536

/* What an operation takes from the code and the stack, and puts back. All zeros if it is not supported. */
struct shape {
    uint8_t code_bytes;
    uint8_t takes;
    uint8_t gives;
};

static const struct shape shapes[OPCODE_LIMIT] = {
    [OP_ADD... OP_SHIFT_RIGHT_UNSIGNED] = {1, 2, 1},
    [OP_TRACE] = {1, 2, 0},
    [OP_TRACE_QUICK] = {2, 1, 1},
    [OP_LOGICAL_NOT] = {1, 1, 1},
    [OP_AND... OP_XOR] = {1, 2, 1},
    [OP_NOT] = {1, 1, 1},
    [OP_EQUAL... OP_LESS_UNSIGNED] = {1, 2, 1},
    [OP_SIGN_EXTEND] = {2, 1, 1},
    [OP_LOAD_8... OP_LOAD_64] = {1, 1, 1},
    [OP_IF_GOTO] = {3, 1, 0},
    [OP_GOTO] = {3, 0, 0},
    [OP_CONSTANT_8] = {2, 0, 1},
    [OP_CONSTANT_16] = {3, 0, 1},
    [OP_CONSTANT_32] = {5, 0, 1},
    [OP_CONSTANT_64] = {9, 0, 1},
    [OP_REGISTER] = {3, 0, 1},
    [OP_END] = {1, 1, 1},
    [OP_DUPLICATE] = {1, 1, 2},
    [OP_POP] = {1, 1, 0},
    [OP_ZERO_EXTEND] = {2, 1, 1},
    [OP_SWAP] = {1, 2, 2},
    [OP_TRACE_STRING] = {1, 2, 0},
    [OP_TRACE_16] = {3, 1, 1},
    [OP_PICK] = {2, 0, 1},
    [OP_ROTATE] = {1, 3, 3},
};

struct evaluator {
    const struct agent_target *target;
    agent_collector *collect; /* NULL for a condition */
    size_t next;
    size_t depth;
    uint64_t *stack;
};

static bool read_register(const struct registers *registers, uint64_t number, uint64_t *value) {
    static const uint8_t first_eight[] = AGENT_FIRST_EIGHT_REGISTERS;
    if (number <= RFLAGS) {
        *value = registers->value[number < COUNT_OF(first_eight) ? first_eight[number] : number];
    } else if (number == AGENT_FS_BASE || number == AGENT_GS_BASE) {
        *value = registers->value[number == AGENT_FS_BASE ? FS_BASE : GS_BASE];
    } else {
        return false;
    }
    return true;
}

static bool divide(enum agent_opcode opcode, uint64_t *a, uint64_t b) {
    if (b == 0) {
        return false;
    }
    if (opcode == OP_DIVIDE_UNSIGNED || opcode == OP_REMAINDER_UNSIGNED) {
        *a = opcode == OP_DIVIDE_UNSIGNED ? *a / b : *a % b;
    } else if (b == UINT64_MAX) { /* the processor faults on the lowest number divided by -1 */
        *a = opcode == OP_DIVIDE_SIGNED ? -*a : 0;
    } else {
        *a = (uint64_t)(opcode == OP_DIVIDE_SIGNED ? (int64_t)*a / (int64_t)b : (int64_t)*a % (int64_t)b);
    }
    return true;
}

/* Leaves the result in *a. */
static bool combine(enum agent_opcode opcode, uint64_t *a, uint64_t b) {
    switch (opcode) {
    case OP_ADD:
        *a += b;
        return true;
    case OP_SUBTRACT:
        *a -= b;
        return true;
    case OP_MULTIPLY:
        *a *= b;
        return true;
    case OP_SHIFT_LEFT:
        *a <<= b & 63;
        return b < 64;
    case OP_SHIFT_RIGHT_SIGNED:
        *a = (uint64_t)((int64_t)*a >> (b & 63));
        return b < 64;
    case OP_SHIFT_RIGHT_UNSIGNED:
        *a >>= b & 63;
        return b < 64;
    case OP_AND:
        *a &= b;
        return true;
    case OP_OR:
        *a |= b;
        return true;
    case OP_XOR:
        *a ^= b;
        return true;
    case OP_EQUAL:
        *a = *a == b;
        return true;
    case OP_LESS_SIGNED:
        *a = (int64_t)*a < (int64_t)b;
        return true;
    case OP_LESS_UNSIGNED:
        *a = *a < b;
        return true;
    default:
        return divide(opcode, a, b);
    }
}

static bool extend(enum agent_opcode opcode, uint64_t *value, uint64_t bits) {
    if (bits > 0 && bits < 64) {
        uint64_t raised = *value << (64 - bits);
        *value =
            opcode == OP_SIGN_EXTEND ? (uint64_t)((int64_t)raised >> (64 - bits)) : raised >> (64 - bits);
    }
    return bits > 0;
}

static bool load(const struct agent_target *target, uint64_t *value, size_t size) {
    uint64_t address = *value;
    *value = 0;
    return target->read(target->context, address, value, size);
}

static bool trace(const struct evaluator *evaluator, uint64_t address, uint64_t size, bool is_string) {
    if (evaluator->collect == NULL) {
        return false;
    }
    evaluator->collect(evaluator->target->context, address, size, is_string);
    return true;
}

/* Moves the last of `count` values to the front. */
static void rotate(uint64_t *values, size_t count) {
    for (size_t index = count - 1; index > 0; index--) {
        uint64_t held = values[index];
        values[index] = values[index - 1];
        values[index - 1] = held;
    }
}

/* `values` are those that the operation takes from the stack, and its results replace them. */
static bool operate(struct evaluator *evaluator, enum agent_opcode opcode, uint64_t operand,
                    uint64_t *values) {
    switch (opcode) {
    case OP_LOGICAL_NOT:
        values[0] = values[0] == 0;
        return true;
    case OP_NOT:
        values[0] = ~values[0];
        return true;
    case OP_SIGN_EXTEND:
    case OP_ZERO_EXTEND:
        return extend(opcode, values, operand);
    case OP_LOAD_8 ... OP_LOAD_64:
        return load(evaluator->target, values, 1UL << (opcode - OP_LOAD_8));
    case OP_TRACE:
    case OP_TRACE_STRING:
        return trace(evaluator, values[0], values[1], opcode == OP_TRACE_STRING);
    case OP_TRACE_QUICK:
    case OP_TRACE_16:
        return trace(evaluator, values[0], operand, false);
    case OP_IF_GOTO:
    case OP_GOTO:
        evaluator->next = opcode == OP_GOTO || values[0] != 0 ? operand : evaluator->next;
        return true;
    case OP_CONSTANT_8 ... OP_CONSTANT_64:
        values[0] = operand;
        return true;
    case OP_REGISTER:
        return read_register(evaluator->target->registers, operand, values);
    case OP_DUPLICATE:
        values[1] = values[0];
        return true;
    case OP_POP:
        return true;
    case OP_SWAP:
    case OP_ROTATE:
        rotate(values, shapes[opcode].takes);
        return true;
    case OP_PICK:
        values[0] = operand < evaluator->depth ? evaluator->stack[evaluator->depth - 1 - operand] : 0;
        return operand < evaluator->depth;
    default:
        return combine(opcode, values, values[1]);
    }
}

/* Whether the expression runs to its end and yields zero. */
static bool runs_to_zero(const uint8_t *code, size_t size, const struct agent_target *target,
                         agent_collector *collect) {
    uint64_t stack[AGENT_STACK_DEPTH];
    /* Clearing it would slow every hit. The shapes see to it that nothing is read before it is written. */
    __asm__("" : "=m"(stack));
    struct evaluator evaluator = {.target = target, .collect = collect, .stack = stack};
    for (unsigned done = 0; done < MOST_OPERATIONS && evaluator.next < size; done++) {
        const uint8_t *at = code + evaluator.next;
        struct shape shape = shapes[*at < OPCODE_LIMIT ? *at : 0];
        evaluator.next += shape.code_bytes;
        if (shape.code_bytes == 0 || evaluator.next > size || evaluator.depth < shape.takes ||
            evaluator.depth - shape.takes + shape.gives > AGENT_STACK_DEPTH) {
            return false;
        }
        uint64_t *values = evaluator.stack + evaluator.depth - shape.takes;
        if (*at == OP_END) {
            return values[0] == 0;
        }
        uint64_t operand = 0;
        for (size_t index = 1; index < shape.code_bytes; index++) {
            operand = operand << 8 | at[index];
        }
        if (!operate(&evaluator, *at, operand, values)) {
            return false;
        }
        evaluator.depth = evaluator.depth - shape.takes + shape.gives;
    }
    return false;
}

bool agent_conditions_hold(const uint8_t *conditions, size_t size, const struct agent_target *target) {
    size_t at = 0;
    while (size - at >= sizeof(uint32_t)) {
        size_t length = load_u32(conditions + at);
        at += sizeof(uint32_t);
        if (length > size - at || !runs_to_zero(conditions + at, length, target, NULL)) {
            return true;
        }
        at += length;
    }
    return size == 0 || at != size;
}

void agent_collect(const uint8_t *code, size_t size, const struct agent_target *target,
                   agent_collector *collect) {
    size_t at = 0;
    while (size - at >= sizeof(uint32_t)) {
        size_t length = load_u32(code + at);
        at += sizeof(uint32_t);
        if (length > size - at) {
            return;
        }
        runs_to_zero(code + at, length, target, collect);
        at += length;
    }
}
