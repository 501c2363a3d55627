#include "host/dap/python_moves.h"

#include "host/languages/python_bytecode.h"
#include "host/languages/python_flow.h"

#include <stdlib.h>

enum { CODE_IS_COROUTINE = 0x80, CODE_IS_ASYNC_GENERATOR = 0x200 };

uint64_t python_move_pointer(const struct python *python, uint64_t frame) {
    size_t size;
    const uint64_t address = python_frame_pointer(python, frame, &size);
    return python_number(python, address, size);
}

static uint32_t unit_of(const struct python *python, const struct python_code *code, uint64_t pointer) {
    const uint64_t unit = python->layout->minor == 10 ? pointer : (pointer - code->units) / PYTHON_UNIT_BYTES;
    return unit < code->unit_count ? (uint32_t)unit : PYTHON_NO_UNIT;
}

/* During a call, the pointer may be in the instruction's cache. */
static struct python_instruction instruction_around(const struct python_bytecode *bytecode, uint32_t unit) {
    struct python_instruction found = python_instruction_at(bytecode, 0);
    while (found.next <= unit && found.next < bytecode->code->unit_count) {
        found = python_instruction_at(bytecode, found.next);
    }
    return found;
}

static bool is_instruction(const struct python_bytecode *bytecode, struct python_instruction last,
                           uint32_t from, uint32_t to, const uint16_t *spots) {
    switch (last.role) {
    case ROLE_RERAISE: /* it puts back the place of the first raise */
        return (spots[to] & SPOT_HANDLER) != 0;
    case ROLE_YIELD_FROM: /* it arranges to be run again */
        return to + 1 != from;
    case ROLE_JUMP_FORWARD: /* a generator that ends a loop leaves the pointer just short of the loop's end */
        return bytecode->python->layout->minor != 12 || from == last.unit || to == last.next ||
               to + 1 != python_target_of(last);
    default:
        return instruction_around(bytecode, to).unit >= to;
    }
}

static bool is_first(const struct python_code *code, const uint16_t *spots, uint32_t from) {
    return from == PYTHON_NO_UNIT ||
           ((spots[from] & SPOT_ENTRY) != 0 && ((spots[from] & SPOT_LEADER) == 0 || code->lines[from] == 0));
}

static uint32_t begun_at(const struct python_code *code, const uint16_t *spots, uint32_t from, uint32_t to) {
    const bool begins = is_first(code, spots, from) || code->lines[from] != code->lines[to] ||
                        (to < from && (spots[to] & SPOT_QUIET) == 0);
    return begins && code->lines[to] != 0 && (spots[to] & (SPOT_LEADER | SPOT_SILENT)) == SPOT_LEADER
               ? to
               : PYTHON_NO_UNIT;
}

static void read_lines(const struct python *python, struct python_move *move, uint32_t from, uint32_t to) {
    uint16_t *spots = python_flow(python, &move->code);
    const struct python_bytecode bytecode = python_bytecode_read(python, &move->code);
    const struct python_instruction last =
        from == PYTHON_NO_UNIT ? (struct python_instruction){0} : instruction_around(&bytecode, from);
    move->is_afresh = to < python_entry_of(&bytecode) || (to == 0 && python->layout->minor >= 13);
    move->is_instruction = !move->is_afresh && is_instruction(&bytecode, last, from, to, spots);
    if (move->is_instruction && last.role == ROLE_PAIR && (spots[to] & SPOT_AFTER_PAIR) != 0 &&
        to == from + 2) {
        move->begun[0] = begun_at(&move->code, spots, from, from + 1);
        from++;
    }
    if (move->is_instruction) {
        move->begun[1] = begun_at(&move->code, spots, from, to);
        move->is_entry = is_first(&move->code, spots, from);
    }
    /* A line that only begins in a pair is stopped at where the frame shows it. */
    if (move->begun[0] != PYTHON_NO_UNIT && move->code.lines[from] == move->code.lines[to]) {
        move->begun[0] = PYTHON_NO_UNIT;
        move->begun[1] = to;
    }
    free(bytecode.bytes);
    free(spots);
}

struct python_move python_move_read(const struct python *python, uint64_t frame, uint64_t from, uint64_t to) {
    struct python_move move = {.frame = frame, .is_afresh = true, .begun = {PYTHON_NO_UNIT, PYTHON_NO_UNIT}};
    if (python_code_read(python, python_frame_code(python, frame), &move.code) &&
        unit_of(python, &move.code, to) != PYTHON_NO_UNIT) {
        read_lines(python, &move, unit_of(python, &move.code, from), unit_of(python, &move.code, to));
    }
    return move;
}

bool python_move_is_coroutine(const struct python *python, uint64_t frame) {
    return (python_number(python, python_frame_code(python, frame) + python->layout->code_flags,
                          sizeof(uint32_t)) &
            (CODE_IS_COROUTINE | CODE_IS_ASYNC_GENERATOR)) != 0;
}

/* 3.10 points just before the instruction that awaits, and 3.13 just after it. */
bool python_move_is_awaiting(const struct python *python, uint64_t frame) {
    struct python_code code = {0};
    code.units = python_code_units(python, python_frame_code(python, frame), &code.unit_count);
    const uint32_t unit = unit_of(python, &code, python_move_pointer(python, frame));
    if (unit == PYTHON_NO_UNIT || !python_move_is_coroutine(python, frame)) {
        return false;
    }
    const unsigned minor = python->layout->minor;
    const uint64_t address = code.units + (unit + 1UL -
                                           (minor == 10  ? 0
                                            : minor < 13 ? 1
                                                         : 2)) *
                                              PYTHON_UNIT_BYTES;
    return python_role_at(python, frame, address) == (minor == 10 ? ROLE_YIELD_FROM : ROLE_YIELD);
}
