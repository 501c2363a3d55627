#include "host/ask/engine/branches.h"

#include "host/symbols/dwarf_access.h"
#include "host/translate/decode.h"

#include <stdlib.h>

#define LARGEST_FUNCTION (16 * MIB)
#define MOST_RANGES 4096

struct range {
    uint64_t start;
    uint64_t end;
};

struct scan {
    VECTOR(struct range) ranges;
    uint64_t head;
    bool is_inlined;
    struct branches found;
};

static void note_target(struct scan *scan, uint64_t target) {
    VECTOR_EACH(range, &scan->ranges) {
        if (target >= range->start && target < range->end) {
            return;
        }
    }
    if (scan->is_inlined) {
        VECTOR_PUSH(&scan->found.exits, target);
    }
}

static void note_instruction(struct scan *scan, const struct instruction *instruction, uint64_t end) {
    const bool jumps = instruction->class == CLASS_JUMP;
    if (jumps || instruction->class == CLASS_JUMP_IF) {
        note_target(scan, instruction->target);
        if (instruction->target == scan->head) {
            VECTOR_PUSH(&scan->found.loops,
                        (struct loop_back){instruction->pc,
                                           jumps ? ALWAYS_TAKEN : instruction->decoded.opcode & 0xfU});
        }
    }
    if (instruction->class == CLASS_RETURN && scan->is_inlined) {
        VECTOR_PUSH(&scan->found.exits, instruction->pc);
    } else if (!jumps && instruction->class != CLASS_JUMP_INDIRECT &&
               instruction->pc + instruction->length >= end) {
        note_target(scan, end);
    }
}

static void scan_range(struct scan *scan, const struct program *program, struct range range) {
    size_t size = min_u64(range.end - range.start, LARGEST_FUNCTION);
    uint8_t *code = heap_allocate(size);
    size = program->read(program->context, range.start, code, size);
    struct instruction instruction;
    for (size_t at = 0; at < size && decode_instruction(range.start + at, code + at, size - at, &instruction);
         at += instruction.length) {
        note_instruction(scan, &instruction, range.end);
    }
    free(code);
}

struct branches branches_of(const struct program *program, uint64_t bias, const struct code_point *function,
                            uint64_t head) {
    struct scan scan = {.head = head, .is_inlined = function->is_inlined};
    Dwarf_Die die;
    Dwarf_Die unit;
    if (!function->is_inlined) {
        VECTOR_PUSH(&scan.ranges, (struct range){head, max_u64(function->end + bias, head)});
    } else if (place_die(function->place, &die, &unit)) {
        Dwarf_Addr base;
        struct range range;
        for (ptrdiff_t next = 0; scan.ranges.count < MOST_RANGES &&
                                 (next = dwarf_ranges(&die, next, &base, &range.start, &range.end)) > 0;) {
            if (range.start < range.end) {
                VECTOR_PUSH(&scan.ranges, (struct range){range.start + bias, range.end + bias});
            }
        }
    }
    VECTOR_EACH(range, &scan.ranges) {
        scan_range(&scan, program, *range);
    }
    free(scan.ranges.items);
    return scan.found;
}

/* Conditions come in pairs, of which the second is the opposite. */
bool branch_is_taken(uint8_t condition, uint64_t flags) {
    const bool carry = flags & 1;
    const bool parity = flags >> 2 & 1;
    const bool zero = flags >> 6 & 1;
    const bool sign = flags >> 7 & 1;
    const bool overflow = flags >> 11 & 1;
    const bool tests[] = {
        overflow, carry, zero, carry || zero, sign, parity, sign != overflow, zero || sign != overflow, true};
    return tests[condition / 2] != (condition & 1);
}
