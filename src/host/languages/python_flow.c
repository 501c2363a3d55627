#include "host/languages/python_flow.h"

#include "host/languages/python_frames.h"

#include <stdlib.h>
#include <string.h>

#define MOST_PREFIXES 3
#define MOST_NESTING 100
#define MOST_INNER_CODES (1U << 20)
#define MOST_HANDLER_BYTES (16 * MIB)
#define MOST_BEFORE_JUMP 4

struct flow {
    const struct python *python;
    const struct python_code *code;
    uint8_t *bytes;
    uint16_t *spots; /* with one to spare, for what lies outside the code */
    uint32_t entry;
};

struct step {
    uint32_t start; /* of its prefixes */
    uint32_t unit;
    uint32_t next;
    uint32_t argument;
    char role;
};

static struct step step_at(const struct flow *flow, uint32_t start) {
    const struct python_layout *layout = flow->python->layout;
    const uint32_t count = flow->code->unit_count;
    struct step step = {count, count, count, 0, ROLE_UNUSED};
    for (uint32_t unit = start; unit < count && unit - start <= MOST_PREFIXES; unit++) {
        const uint8_t *bytes = flow->bytes + (size_t)unit * PYTHON_UNIT_BYTES;
        step = (struct step){start, unit, unit + 1 + (uint32_t)(layout->caches[*bytes] - '0'),
                             step.argument << 8 | bytes[1], layout->roles[*bytes]};
        if (step.role != ROLE_EXTEND) {
            break;
        }
    }
    return step;
}

static void flag(const struct flow *flow, uint32_t unit, enum python_spot spot) {
    flow->spots[min_u64(unit, flow->code->unit_count)] |= (uint16_t)spot;
}

/* UINT32_MAX if it is no jump. */
static uint32_t target_of(struct step step) {
    switch (step.role) {
    case ROLE_JUMP_FORWARD:
    case ROLE_SEND:
    case ROLE_SET_UP_HANDLER:
        return step.next + step.argument;
    case ROLE_JUMP_BACKWARD:
    case ROLE_JUMP_TO_SEND:
        return step.next - step.argument;
    case ROLE_JUMP_ABSOLUTE:
    case ROLE_JUMP_UNLESS_MATCH:
        return step.argument;
    default:
        return UINT32_MAX;
    }
}

static bool begins_no_line(const struct flow *flow, char role) {
    return role == ROLE_END_LOOP || role == ROLE_RESUME ||
           (role == ROLE_END_ASYNC_FOR && flow->python->layout->minor >= 12);
}

static void lead(const struct flow *flow, uint32_t unit) {
    struct step step = step_at(flow, unit);
    for (unsigned count = 0; count < MOST_BEFORE_JUMP && begins_no_line(flow, step.role); count++) {
        step = step_at(flow, step.next);
    }
    flag(flow, step.start, SPOT_LEADER);
}

static void follow_jump(const struct flow *flow, struct step step) {
    const uint32_t target = target_of(step);
    lead(flow, target);
    flag(flow, target, step.role == ROLE_SET_UP_HANDLER ? SPOT_HANDLER : SPOT_TARGET);
    if (target <= step.unit) {
        /* A leader is sometimes dispatched twice. Another within each loop tells that from going round. */
        lead(flow, step.start);
        lead(flow, step_at(flow, target).next);
        flag(flow, step.start, target == flow->entry ? SPOT_NEAR_ENTRY | SPOT_LOOP_TO_ENTRY : 0);
    }
}

/* The clause of an `except`, or what follows a `with` whose __exit__ has returned true. */
static void follow_test(const struct flow *flow, struct step test) {
    struct step jump = test;
    for (unsigned count = 0; count < MOST_BEFORE_JUMP && target_of(jump) == UINT32_MAX; count++) {
        jump = step_at(flow, jump.next);
    }
    const struct step next = step_at(flow, jump.next);
    if (test.role != ROLE_EXIT_WITH) {
        flag(flow, next.role == ROLE_NOT_TAKEN ? next.next : next.start, SPOT_CATCH);
    }
    if (test.role != ROLE_MATCH_GROUP && step_at(flow, target_of(jump)).role == ROLE_POP) {
        flag(flow, target_of(jump), SPOT_CATCH);
    }
}

static void follow_exceptions(const struct flow *flow, struct step step) {
    const struct step next = step_at(flow, step.next);
    if (step.role == ROLE_MATCH || step.role == ROLE_MATCH_GROUP || step.role == ROLE_JUMP_UNLESS_MATCH ||
        step.role == ROLE_EXIT_WITH) {
        follow_test(flow, step);
    } else if (step.role == ROLE_BEGIN_HANDLER || step.role == ROLE_SET_UP_HANDLER) {
        const struct step first = step.role == ROLE_BEGIN_HANDLER ? next : step_at(flow, target_of(step));
        flag(flow, first.start, first.role == ROLE_POP ? SPOT_CATCH : 0);
    } else if (step.role == ROLE_END_HANDLER && next.role != ROLE_RERAISE) {
        flag(flow, step.unit, SPOT_CATCH);
    } else if (step.role == ROLE_END_ASYNC_FOR) {
        flag(flow, step.unit, SPOT_ASYNC_END);
    } else if (step.role == ROLE_RAISE && step.argument == 0) {
        flag(flow, step.unit, SPOT_RERAISE);
    }
}

static void follow(const struct flow *flow, struct step step) {
    if (target_of(step) != UINT32_MAX) {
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
    } else if (step.role == ROLE_SEND || step.role == ROLE_HIDDEN) {
        flag(flow, step.start, step.role == ROLE_SEND ? SPOT_QUIET : SPOT_HIDDEN);
    }
    follow_exceptions(flow, step);
}

/* Each entry is a start, a size, a handler and a depth, in digits of six bits. */
static void read_handlers(const struct flow *flow) {
    const struct python *python = flow->python;
    struct byte_buffer table = {0};
    python_bytes(python, python_word(python, flow->code->address + python->layout->code_handlers),
                 MOST_HANDLER_BYTES, &table);
    uint32_t number = 0;
    unsigned field = 0;
    VECTOR_EACH(byte, &table) {
        number = number << 6 | (*byte & 63);
        if ((*byte & 64) == 0) {
            if (field++ % 4 == 2) {
                lead(flow, number);
                flag(flow, number, SPOT_HANDLER);
            }
            number = 0;
        }
    }
    free(table.items);
}

static bool may_pair(char role) {
    return role == ROLE_MAY_PAIR || role == ROLE_PAIR;
}

/* 3.11 makes its pairs only once the code is warm. */
static void follow_pairs(const struct flow *flow, const struct step *steps, size_t count) {
    const bool is_late = flow->python->layout->minor == 11;
    for (size_t index = 1; index < count; index++) {
        const struct step first = steps[index - 1];
        const struct step second = steps[index];
        if ((flow->spots[second.start] & SPOT_LEADER) != 0 &&
            (first.role == ROLE_PAIR || (is_late && may_pair(first.role) && may_pair(second.role))) &&
            (flow->code->lines[first.unit] != flow->code->lines[second.start])) {
            flag(flow, first.unit, SPOT_LEADER);
            flag(flow, second.next, SPOT_LEADER | SPOT_AFTER_PAIR);
        }
    }
}

/* 3.14 takes what follows a loop's end to go on with the last line of the loop's body. */
static void follow_loop_ends(const struct flow *flow, const struct step *steps, size_t count) {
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
    struct flow flow = {python, code, heap_allocate(size + 1), heap_allocate(size + sizeof *flow.spots), 0};
    VECTOR(struct step) steps = {0};
    python_code_read_lines(python, code);
    python->program->read(python->program->context, code->units, flow.bytes, size);
    while (python->layout->minor > 10 && flow.entry < code->unit_count &&
           step_at(&flow, flow.entry).role != ROLE_RESUME) {
        flow.entry = step_at(&flow, flow.entry).next;
    }
    for (uint32_t unit = flow.entry; unit < code->unit_count; unit = steps.items[steps.count - 1].next) {
        follow(&flow, VECTOR_PUSH(&steps, step_at(&flow, unit)));
    }
    flag(&flow, flow.entry, SPOT_ENTRY);
    flag(&flow, step_at(&flow, flow.entry).next, SPOT_NEAR_ENTRY);
    lead(&flow, flow.entry);
    if (python->layout->code_handlers != 0) {
        read_handlers(&flow);
    }
    follow_pairs(&flow, steps.items, steps.count);
    follow_loop_ends(&flow, steps.items, steps.count);
    free(steps.items);
    free(flow.bytes);
    return flow.spots;
}

uint64_t python_result(const struct python *python, const struct python_code *code, uint64_t frame,
                       uint32_t unit) {
    const char *roles = python->layout->roles;
    uint64_t address = code->units + (uint64_t)unit * PYTHON_UNIT_BYTES;
    if (roles[python_number(python, address, 1)] != ROLE_RETURN_CONSTANT) {
        return python_referent(python, python_frame_stack(python, frame));
    }
    /* A cache can look like a prefix, so the instruction is found from the start. */
    struct flow flow = {python, code, heap_allocate((size_t)code->unit_count * PYTHON_UNIT_BYTES), NULL, 0};
    python->program->read(python->program->context, code->units, flow.bytes,
                          (unit + 1UL) * PYTHON_UNIT_BYTES);
    struct step step = step_at(&flow, 0);
    while (step.unit < unit) {
        step = step_at(&flow, step.next);
    }
    free(flow.bytes);
    address = python_word(python, code->address + python->layout->code_constants);
    return python_word(python, python_item_slot(python, address, step.argument));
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
