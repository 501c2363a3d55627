#include "host/languages/python_bytecode.h"

#include <stdlib.h>

#define MOST_PREFIXES 3
#define MOST_HANDLER_BYTES (16 * MIB)

struct python_bytecode python_bytecode_read(const struct python *python, const struct python_code *code) {
    const size_t size = (size_t)code->unit_count * PYTHON_UNIT_BYTES;
    const struct python_bytecode bytecode = {python, code, heap_allocate(size + 1)};
    python->program->read(python->program->context, code->units, bytecode.bytes, size);
    return bytecode;
}

struct python_instruction python_instruction_at(const struct python_bytecode *bytecode, uint32_t start) {
    const struct python_layout *layout = bytecode->python->layout;
    const uint32_t count = bytecode->code->unit_count;
    struct python_instruction found = {count, count, count, 0, ROLE_UNUSED, 0};
    for (uint32_t unit = start; unit < count && unit - start <= MOST_PREFIXES; unit++) {
        const uint8_t *bytes = bytecode->bytes + (size_t)unit * PYTHON_UNIT_BYTES;
        found = (struct python_instruction){start,
                                            unit,
                                            unit + 1 + (uint32_t)(layout->caches[*bytes] - '0'),
                                            found.argument << 8 | bytes[1],
                                            layout->roles[*bytes],
                                            *bytes};
        if (found.role != ROLE_EXTEND) {
            break;
        }
    }
    return found;
}

uint32_t python_target_of(struct python_instruction instruction) {
    switch (instruction.role) {
    case ROLE_JUMP_FORWARD:
    case ROLE_SEND:
    case ROLE_SET_UP_HANDLER:
        return instruction.next + instruction.argument;
    case ROLE_JUMP_BACKWARD:
    case ROLE_JUMP_TO_SEND:
        return instruction.next - instruction.argument;
    case ROLE_JUMP_ABSOLUTE:
    case ROLE_JUMP_UNLESS_MATCH:
        return instruction.argument;
    default:
        return PYTHON_NO_TARGET;
    }
}

uint32_t python_entry_of(const struct python_bytecode *bytecode) {
    uint32_t entry = 0;
    while (bytecode->python->layout->minor > 10 && entry < bytecode->code->unit_count &&
           python_instruction_at(bytecode, entry).role != ROLE_RESUME) {
        entry = python_instruction_at(bytecode, entry).next;
    }
    return entry;
}

/* Each entry is a start, a size, a handler and a depth, in digits of six bits. The depth's low bit says that
 * the handler is given an instruction's index as well as the exception. */
void python_each_handler(const struct python_bytecode *bytecode, python_handler_visitor *visit,
                         const void *context) {
    const struct python *python = bytecode->python;
    struct byte_buffer table = {0};
    if (python->layout->code_handlers != 0) {
        python_bytes(python, python_word(python, bytecode->code->address + python->layout->code_handlers),
                     MOST_HANDLER_BYTES, &table);
    }
    uint32_t number = 0;
    uint32_t previous = 0;
    unsigned field = 0;
    VECTOR_EACH(byte, &table) {
        number = number << 6 | (*byte & 63);
        if ((*byte & 64) == 0) {
            if (field++ % 4 == 3) {
                visit(context, previous, number / 2 + number % 2 + 1);
            }
            previous = number;
            number = 0;
        }
    }
    free(table.items);
}
