#include "host/languages/python_flow.h"

#include "host/languages/python_bytecode.h"
#include "host/languages/python_frames.h"

#include <stdlib.h>
#include <string.h>

#define MOST_NESTING 100
#define MOST_INNER_CODES (1U << 20)
#define MOST_BEFORE_JUMP 4

struct flow {
    const struct python *python;
    const struct python_code *code;
    struct python_bytecode bytecode;
    uint16_t *spots; /* with one to spare, for what lies outside the code */
    uint32_t entry;
};

static void flag(const struct flow *flow, uint32_t unit, enum python_spot spot) {
    flow->spots[min_u64(unit, flow->code->unit_count)] |= (uint16_t)spot;
}

static bool begins_no_line(const struct flow *flow, char role) {
    return role == ROLE_END_LOOP || role == ROLE_RESUME ||
           (role == ROLE_END_ASYNC_FOR && flow->python->layout->minor >= 12);
}

static void lead(const struct flow *flow, uint32_t unit) {
    struct python_instruction step = python_instruction_at(&flow->bytecode, unit);
    for (unsigned count = 0; count < MOST_BEFORE_JUMP && begins_no_line(flow, step.role); count++) {
        step = python_instruction_at(&flow->bytecode, step.next);
    }
    flag(flow, step.start, SPOT_LEADER);
}

static void follow_jump(const struct flow *flow, struct python_instruction step) {
    const uint32_t target = python_target_of(step);
    lead(flow, target);
    flag(flow, target, step.role == ROLE_SET_UP_HANDLER ? SPOT_HANDLER : SPOT_TARGET);
    if (target <= step.unit) {
        /* A leader is sometimes dispatched twice. Another within each loop tells that from going round. */
        lead(flow, step.start);
        lead(flow, python_instruction_at(&flow->bytecode, target).next);
        flag(flow, step.start, target == flow->entry ? SPOT_NEAR_ENTRY | SPOT_LOOP_TO_ENTRY : 0);
    }
}

/* The clause of an `except`, or what follows a `with` whose __exit__ has returned true. */
static void follow_test(const struct flow *flow, struct python_instruction test) {
    struct python_instruction jump = test;
    for (unsigned count = 0; count < MOST_BEFORE_JUMP && python_target_of(jump) == PYTHON_NO_TARGET;
         count++) {
        jump = python_instruction_at(&flow->bytecode, jump.next);
    }
    const struct python_instruction next = python_instruction_at(&flow->bytecode, jump.next);
    if (test.role != ROLE_EXIT_WITH) {
        flag(flow, next.role == ROLE_NOT_TAKEN ? next.next : next.start, SPOT_CATCH);
    }
    if (test.role != ROLE_MATCH_GROUP &&
        python_instruction_at(&flow->bytecode, python_target_of(jump)).role == ROLE_POP) {
        flag(flow, python_target_of(jump), SPOT_CATCH);
    }
}

static void follow_exceptions(const struct flow *flow, struct python_instruction step) {
    const struct python_instruction next = python_instruction_at(&flow->bytecode, step.next);
    if (step.role == ROLE_MATCH || step.role == ROLE_MATCH_GROUP || step.role == ROLE_JUMP_UNLESS_MATCH ||
        step.role == ROLE_EXIT_WITH) {
        follow_test(flow, step);
    } else if (step.role == ROLE_BEGIN_HANDLER || step.role == ROLE_SET_UP_HANDLER) {
        const struct python_instruction first =
            step.role == ROLE_BEGIN_HANDLER ? next
                                            : python_instruction_at(&flow->bytecode, python_target_of(step));
        flag(flow, first.start, first.role == ROLE_POP ? SPOT_CATCH : 0);
    } else if (step.role == ROLE_END_HANDLER && next.role != ROLE_RERAISE) {
        flag(flow, step.unit, SPOT_CATCH);
    } else if (step.role == ROLE_END_ASYNC_FOR) {
        flag(flow, step.unit, SPOT_ASYNC_END);
    } else if (step.role == ROLE_RAISE && step.argument == 0) {
        flag(flow, step.unit, SPOT_RERAISE);
    }
}

static void follow(const struct flow *flow, struct python_instruction step) {
    if (python_target_of(step) != PYTHON_NO_TARGET) {
        follow_jump(flow, step);
    }
    if (step.next < flow->code->unit_count && flow->code->lines[step.next] != flow->code->lines[step.start]) {
        lead(flow, step.next);
    }
    if (step.role == ROLE_RETURN || step.role == ROLE_RETURN_CONSTANT) {
        flag(flow, step.unit, SPOT_RETURN);
    } else if (step.role == ROLE_YIELD || step.role == ROLE_YIELD_FROM) {
        flag(flow, step.unit, step.role == ROLE_YIELD ? SPOT_YIELD : SPOT_RESUME);
        flag(flow, step.next, SPOT_RESUME);
    } else if (step.role == ROLE_SEND) {
        flag(flow, step.start, SPOT_QUIET);
    }
    follow_exceptions(flow, step);
}

static void follow_handler(const void *flow, uint32_t handler, uint32_t depth) {
    (void)depth;
    lead(flow, handler);
    flag(flow, handler, SPOT_HANDLER);
}

static bool may_pair(char role) {
    return role == ROLE_MAY_PAIR || role == ROLE_PAIR;
}

/* 3.11 makes its pairs only once the code is warm. */
static void follow_pairs(const struct flow *flow, const struct python_instruction *steps, size_t count) {
    const bool is_late = flow->python->layout->minor == 11;
    for (size_t index = 1; index < count; index++) {
        const struct python_instruction first = steps[index - 1];
        const struct python_instruction second = steps[index];
        if ((flow->spots[second.start] & SPOT_LEADER) != 0 &&
            (first.role == ROLE_PAIR || (is_late && may_pair(first.role) && may_pair(second.role))) &&
            (flow->code->lines[first.unit] != flow->code->lines[second.start])) {
            flag(flow, first.unit, SPOT_LEADER);
            flag(flow, second.next, SPOT_LEADER | SPOT_AFTER_PAIR);
        }
    }
}

/* 3.14 takes what follows a loop's end to go on with the last line of the loop's body. */
static void follow_loop_ends(const struct flow *flow, const struct python_instruction *steps, size_t count) {
    for (size_t index = 1, before = 0; index < count; index++) {
        const uint32_t unit = steps[index].start;
        if (steps[index].role == ROLE_END_LOOP) {
            continue;
        }
        if (index - before > 2 && (flow->spots[unit] & SPOT_TARGET) == 0 &&
            flow->code->lines[unit] == flow->code->lines[steps[before].start]) {
            flag(flow, unit, SPOT_SILENT);
        }
        before = index;
    }
}

uint16_t *python_flow(const struct python *python, struct python_code *code) {
    const size_t size = (size_t)code->unit_count * PYTHON_UNIT_BYTES;
    struct flow flow = {python, code, python_bytecode_read(python, code),
                        heap_allocate(size + sizeof *flow.spots), 0};
    VECTOR(struct python_instruction) steps = {0};
    python_code_read_lines(python, code);
    flow.entry = python_entry_of(&flow.bytecode);
    for (uint32_t unit = flow.entry; unit < code->unit_count; unit = steps.items[steps.count - 1].next) {
        follow(&flow, VECTOR_PUSH(&steps, python_instruction_at(&flow.bytecode, unit)));
    }
    flag(&flow, flow.entry, SPOT_ENTRY);
    flag(&flow, python_instruction_at(&flow.bytecode, flow.entry).next, SPOT_NEAR_ENTRY);
    lead(&flow, flow.entry);
    python_each_handler(&flow.bytecode, follow_handler, &flow);
    follow_pairs(&flow, steps.items, steps.count);
    follow_loop_ends(&flow, steps.items, steps.count);
    free(steps.items);
    free(flow.bytecode.bytes);
    return flow.spots;
}

uint64_t python_returned_constant(const struct python *python, const struct python_code *code,
                                  uint32_t unit) {
    const char *roles = python->layout->roles;
    uint64_t address = code->units + (uint64_t)unit * PYTHON_UNIT_BYTES;
    if (roles[python_opcode_at(python, code->address, address)] != ROLE_RETURN_CONSTANT) {
        return 0;
    }
    /* A cache can look like a prefix, so the instruction is found from the start. */
    const struct python_bytecode bytecode = python_bytecode_read(python, code);
    struct python_instruction step = python_instruction_at(&bytecode, 0);
    while (step.unit < unit) {
        step = python_instruction_at(&bytecode, step.next);
    }
    free(bytecode.bytes);
    address = python_word(python, code->address + python->layout->code_constants);
    return python_word(python, python_item_slot(python, address, step.argument));
}

uint64_t python_result(const struct python *python, const struct python_code *code, uint64_t frame,
                       uint32_t unit) {
    const uint64_t constant = python_returned_constant(python, code, unit);
    return constant != 0 ? constant : python_referent(python, python_frame_stack(python, frame));
}

struct descent {
    const struct python *python;
    python_code_visitor *visit;
    void *context;
    size_t left;
};

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_NESTING */
static void descend(struct descent *descent, const struct python_code *outer, unsigned depth) {
    const struct python *python = descent->python;
    const uint64_t type = python_type_of(python, outer->address);
    const bool is_function = python_number(python, outer->address + python->layout->code_flags, 1) % 2 != 0;
    const struct python_entries constants = python_entries_of(
        python, python_word(python, outer->address + python->layout->code_constants), PYTHON_MOST_ITEMS);
    VECTOR_EACH(constant, &constants) {
        struct python_code inner = {0};
        if (python_type_of(python, constant->value) == type && depth < MOST_NESTING && descent->left > 0 &&
            python_code_read(python, constant->value, &inner)) {
            descent->left--;
            if (python->layout->minor == 10 && strcmp(outer->name, "<module>") != 0) {
                char *name = heap_format("%s.%s%s", outer->name, is_function ? "<locals>." : "", inner.name);
                free(inner.name);
                inner.name = name;
            }
            descent->visit(descent->context, &inner);
            descend(descent, &inner, depth + 1);
        }
        python_code_free(&inner);
    }
    free(constants.items);
}

void python_each_inner_code(const struct python *python, const struct python_code *code,
                            python_code_visitor *visit, void *context) {
    descend(&(struct descent){python, visit, context, MOST_INNER_CODES}, code, 0);
}
