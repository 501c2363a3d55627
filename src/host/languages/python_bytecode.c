#include "host/languages/python_bytecode.h"
#include "host/languages/python_frames.h"

#include <stdlib.h>

#define MOST_PREFIXES 3
#define MOST_HANDLER_BYTES (16 * MIB)

/* The table of lines has an entry for each unit, which begins with the opcode. At first each was of two
 * bytes, and the table began with a 0. Later releases put their size there. */
uint8_t python_opcode_at(const struct python *python, uint64_t code, uint64_t address) {
    const struct python_layout *layout = python->layout;
    const uint64_t unit = (address - code - layout->code_units) / PYTHON_UNIT_BYTES;
    uint64_t opcode = python_number(python, address, 1);
    if (layout->roles[opcode] == ROLE_TRACED_LINE) {
        const uint64_t lines = python_word(python, python_word(python, code + layout->code_monitoring) +
                                                       layout->monitoring_lines);
        const uint64_t size = python_number(python, lines, 1);
        opcode = python_number(python, lines + (size == 0 ? 2 * unit : 1 + size * unit), 1);
    }
    if (layout->roles[opcode] == ROLE_TRACED_INSTRUCTION) {
        const uint64_t opcodes = python_word(python, python_word(python, code + layout->code_monitoring) +
                                                         layout->monitoring_opcodes);
        opcode = python_number(python, opcodes + unit, 1);
    }
    return (uint8_t)opcode;
}

char python_role_at(const struct python *python, uint64_t frame, uint64_t address) {
    return python->layout->roles[python_opcode_at(python, python_frame_code(python, frame), address)];
}

struct python_bytecode python_bytecode_read(const struct python *python, const struct python_code *code) {
    const size_t size = (size_t)code->unit_count * PYTHON_UNIT_BYTES;
    const struct python_bytecode bytecode = {python, code, heap_allocate(size + 1)};
    python->program->read(python->program->context, code->units, bytecode.bytes, size);
    for (size_t at = 0; at < size;
         at += (size_t)(1 + python->layout->caches[bytecode.bytes[at]] - '0') * PYTHON_UNIT_BYTES) {
        const char role = python->layout->roles[bytecode.bytes[at]];
        if (role == ROLE_TRACED_LINE || role == ROLE_TRACED_INSTRUCTION) {
            bytecode.bytes[at] = python_opcode_at(python, code->address, code->units + at);
        }
    }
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
