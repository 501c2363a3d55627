#include "host/languages/python_listing.h"

#include "host/languages/python_bytecode.h"
#include "host/languages/python_repr.h"

#include <stdlib.h>
#include <string.h>

#define DEEPEST_STACK (1 << 20)
#define MOST_PARTS_SPELT 8
#define LONGEST_CONSTANT_SPELT 40

/* Arguments of BINARY_OP. */
#define BINARY_SUBSCRIPT 26
#define BINARY_DIVISIONS (1U << 2 | 1U << 6 | 1U << 11 | 1U << 15 | 1U << 19 | 1U << 24)

static int32_t scaled(char scale, uint32_t argument) {
    const int32_t bounded = (int32_t)min_u64(argument, DEEPEST_STACK);
    switch (scale) {
    case SCALE_PLUS:
        return bounded;
    case SCALE_MINUS:
        return -bounded;
    case SCALE_MINUS_TWICE:
        return -2 * bounded;
    case SCALE_PLUS_LOW_BIT:
        return bounded & 1;
    case SCALE_MINUS_LOW_BIT:
        return -(bounded & 1);
    case SCALE_MINUS_THIRD_BIT:
        return -(bounded >> 2 & 1);
    case SCALE_MINUS_FLAGS:
        return -__builtin_popcount(argument & 15);
    case SCALE_PLUS_BYTES:
        return (bounded & 255) + (bounded >> 8);
    default:
        return 0;
    }
}

static uint64_t names_at(const struct python *python, const struct python_code *code, uint32_t offset) {
    return offset != 0 ? python_word(python, code->address + offset) : 0;
}

static uint32_t count_of(const struct python *python, uint64_t names) {
    return names != 0 ? (uint32_t)python_word(python, names + PYTHON_OBJECT_SIZE) : 0;
}

static void make_alike(const struct python *python, const struct python_code *code,
                       struct python_operation *operation) {
    const unsigned minor = python->layout->minor;
    const char action = operation->action;
    if (action == ACTION_BINARY) {
        operation->action =
            (char)(operation->argument == BINARY_SUBSCRIPT                   ? ACTION_LOAD_ITEM
                   : (BINARY_DIVISIONS >> operation->argument % 32 & 1) != 0 ? ACTION_DIVIDE
                                                                             : ACTION_COMPUTE);
    } else if (action >= ACTION_ROTATE_TWO && action <= ACTION_ROTATE_FOUR) {
        operation->argument = (uint32_t)(action - ACTION_ROTATE_TWO + 2);
        operation->action = ACTION_ROTATE;
    } else if (action == ACTION_COPY && minor == 10) {
        operation->argument = (uint32_t)operation->effect;
    } else if ((action == ACTION_LOAD_CELL || action == ACTION_STORE_CELL) && minor == 10) {
        operation->argument += count_of(python, names_at(python, code, python->layout->code_slot_names));
    } else if ((action == ACTION_LOAD_GLOBAL && minor > 10) ||
               (action == ACTION_LOAD_ATTRIBUTE && minor > 11)) {
        operation->argument >>= 1;
    }
}

static struct python_operation half_of(struct python_operation whole, bool loads, uint32_t local) {
    whole.action = (char)(loads ? ACTION_LOAD_LOCAL : ACTION_STORE_LOCAL);
    whole.effect = whole.jump_effect = loads ? 1 : -1;
    whole.argument = local;
    return whole;
}

/* Its target is still a unit. */
static void add(const struct python *python, struct python_listing *listing,
                struct python_instruction decoded) {
    const struct python_layout *layout = python->layout;
    const uint8_t opcode = decoded.opcode;
    const int32_t effect =
        layout->effects[opcode] - PYTHON_NO_EFFECT + scaled(layout->scales[opcode], decoded.argument);
    struct python_operation operation = {decoded.start,
                                         decoded.unit,
                                         layout->actions[opcode],
                                         decoded.argument,
                                         .depth = -1,
                                         effect,
                                         effect + layout->jump_effects[opcode] - PYTHON_NO_EFFECT,
                                         python_target_of(decoded)};
    const char action = operation.action;
    if (action == ACTION_LOAD_TWO || action == ACTION_STORE_TWO || action == ACTION_STORE_AND_LOAD) {
        VECTOR_PUSH(&listing->operations,
                    half_of(operation, action == ACTION_LOAD_TWO, decoded.argument >> 4));
        operation = half_of(operation, action != ACTION_STORE_TWO, decoded.argument & 15);
    }
    make_alike(python, &listing->code, &operation);
    VECTOR_PUSH(&listing->operations, operation);
}

uint32_t python_listing_index(const struct python_listing *listing, uint32_t unit) {
    const struct python_operation *operations = listing->operations.items;
    size_t low = 0;
    for (size_t high = listing->operations.count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        *(operations[middle].start <= unit ? &low : &high) = middle;
    }
    return (uint32_t)(low > 0 && operations[low - 1].start == operations[low].start ? low - 1 : low);
}

static bool falls_through(const struct python_operation *operation) {
    return operation->action != ACTION_JUMP && operation->action != ACTION_RETURN &&
           operation->action != ACTION_RETURN_CONSTANT && operation->action != ACTION_RAISE;
}

/* Gives a depth to all that can be reached from an operation. */
static void spread_depth(const struct python_listing *listing, uint32_t first, int32_t first_depth) {
    struct way {
        uint32_t index;
        int32_t depth;
    };
    VECTOR(struct way) ways = {0};
    VECTOR_PUSH(&ways, (struct way){first, first_depth});
    while (ways.count > 0) {
        const struct way way = ways.items[--ways.count];
        if (way.index >= listing->operations.count || listing->operations.items[way.index].depth >= 0 ||
            way.depth < 0 || way.depth > DEEPEST_STACK) {
            continue;
        }
        struct python_operation *operation = &listing->operations.items[way.index];
        operation->depth = way.depth;
        VECTOR_PUSH(&ways, (struct way){operation->target, way.depth + operation->jump_effect});
        if (falls_through(operation)) {
            VECTOR_PUSH(&ways, (struct way){way.index + 1, way.depth + operation->effect});
        }
    }
    free(ways.items);
}

static void meet_handler(const void *context, uint32_t handler, uint32_t depth) {
    const struct python_listing *listing = context;
    const uint32_t index = python_listing_index(listing, handler);
    listing->operations.items[index].is_handler = true;
    spread_depth(listing, index, (int32_t)min_u64(depth, DEEPEST_STACK));
}

static void join_up(const struct python_bytecode *bytecode, struct python_listing *listing) {
    struct python_operation *operations = listing->operations.items;
    VECTOR_EACH(operation, &listing->operations) {
        if (operation->target != PYTHON_NO_TARGET) {
            operation->target = python_listing_index(listing, operation->target);
            operations[operation->target].is_target = true;
            operations[operation->target].is_handler |=
                python_instruction_at(bytecode, operation->start).role == ROLE_SET_UP_HANDLER;
        }
    }
    listing->entry = python_listing_index(listing, python_entry_of(bytecode));
    /* A generator of 3.10's begins by dropping what it was sent. */
    spread_depth(listing, listing->entry, operations[listing->entry].effect < 0);
    python_each_handler(bytecode, meet_handler, listing);
}

bool python_listing_read(const struct python *python, uint64_t code, struct python_listing *listing) {
    const struct python_layout *layout = python->layout;
    *listing = (struct python_listing){0};
    if (!python_code_read(python, code, &listing->code) || listing->code.unit_count == 0) {
        return false;
    }
    python_code_read_lines(python, &listing->code);
    listing->slot_count = count_of(python, names_at(python, &listing->code, layout->code_slot_names)) +
                          count_of(python, names_at(python, &listing->code, layout->code_cell_names)) +
                          count_of(python, names_at(python, &listing->code, layout->code_free_names));
    const struct python_bytecode bytecode = python_bytecode_read(python, &listing->code);
    bool is_plain = true;
    uint32_t unit = 0;
    do {
        const struct python_instruction decoded = python_instruction_at(&bytecode, unit);
        is_plain &= decoded.role != ROLE_HIDDEN;
        add(python, listing, decoded);
        unit = decoded.next;
    } while (unit < listing->code.unit_count);
    join_up(&bytecode, listing);
    free(bytecode.bytes);
    return is_plain;
}

void python_listing_free(struct python_listing *listing) {
    python_code_free(&listing->code);
    free(listing->operations.items);
}

static int result_count(const struct python_operation *operation) {
    switch (operation->action) {
    case ACTION_LOAD_ATTRIBUTE:
    case ACTION_LOAD_ITEM:
    case ACTION_COMPUTE:
    case ACTION_DIVIDE:
    case ACTION_BUILD:
    case ACTION_MAKE:
    case ACTION_CALL:
    case ACTION_UNPACK:
    case ACTION_YIELD:
        return operation->effect > 0 && operation->action != ACTION_BUILD ? operation->effect + 1 : 1;
    default:
        return operation->effect > 0 ? operation->effect : 0;
    }
}

int python_operand_count(const struct python_operation *operation) {
    const bool only_looks = operation->action == ACTION_ITERATE || operation->action == ACTION_RETURN;
    return only_looks ? 1 : result_count(operation) - operation->effect;
}

bool python_operation_makes(const struct python_operation *operation, int depth, int *level) {
    const int top = depth - 1;
    const int reach = (int)min_u64(operation->argument, DEEPEST_STACK);
    switch (operation->action) {
    case ACTION_COPY:
        *level -= *level >= operation->depth ? reach : 0;
        return false;
    case ACTION_SWAP:
        *level = *level == top ? depth - reach : *level == depth - reach ? top : *level;
        return false;
    case ACTION_ROTATE:
        *level = *level == depth - reach ? top : *level - (*level > depth - reach);
        return false;
    case ACTION_DROP_SECOND:
        *level += *level == top;
        return false;
    case ACTION_ITERATE:
        return *level >= operation->depth;
    default:
        return *level >= depth - result_count(operation);
    }
}

bool python_listing_decides(const struct python_listing *listing, uint32_t test, uint32_t goal) {
    const struct python_operation *operations = listing->operations.items;
    if (operations[test].action != ACTION_TEST || test >= goal) {
        return false;
    }
    bool *leads_there = heap_allocate(goal + 1UL);
    bool by_jump = false;
    bool by_next = false;
    leads_there[goal] = true;
    for (uint32_t index = goal; index-- > test;) {
        const uint32_t target = operations[index].target;
        by_jump = target > index && target <= goal && leads_there[target];
        by_next = falls_through(&operations[index]) && leads_there[index + 1];
        leads_there[index] = by_jump || by_next;
    }
    free(leads_there);
    return by_jump != by_next;
}

static char *name_among(const struct python *python, const struct python_code *code,
                        const uint32_t offsets[3], uint32_t index) {
    for (size_t list = 0; list < 3; list++) {
        const uint64_t names = names_at(python, code, offsets[list]);
        if (index < count_of(python, names)) {
            return python_text(python, python_word(python, python_item_slot(python, names, index)));
        }
        index -= count_of(python, names);
    }
    return NULL;
}

char *python_operation_name(const struct python *python, const struct python_listing *listing,
                            const struct python_operation *operation) {
    const struct python_layout *layout = python->layout;
    switch (operation->action) {
    case ACTION_LOAD_LOCAL:
    case ACTION_LOAD_CELL:
    case ACTION_STORE_LOCAL:
    case ACTION_STORE_CELL:
        return name_among(
            python, &listing->code,
            (uint32_t[]){layout->code_slot_names, layout->code_cell_names, layout->code_free_names},
            operation->argument);
    case ACTION_LOAD_GLOBAL:
    case ACTION_LOAD_NAME:
    case ACTION_LOAD_ATTRIBUTE:
    case ACTION_STORE_NAME:
    case ACTION_STORE_ATTRIBUTE:
        return name_among(python, &listing->code, (uint32_t[3]){layout->code_names}, operation->argument);
    default:
        return NULL;
    }
}

uint64_t python_operation_constant(const struct python *python, const struct python_listing *listing,
                                   const struct python_operation *operation) {
    const uint64_t constants = names_at(python, &listing->code, python->layout->code_constants);
    return (operation->action == ACTION_LOAD_CONSTANT || operation->action == ACTION_RETURN_CONSTANT) &&
                   operation->argument < count_of(python, constants)
               ? python_word(python, python_item_slot(python, constants, operation->argument))
               : 0;
}

/* The operation that made an operand, if control can have come only one way since. */
static uint32_t only_maker(const struct python_listing *listing, uint32_t index, int operand) {
    const struct python_operation *operations = listing->operations.items;
    int level = operations[index].depth - 1 - operand;
    for (; index > 0 && !operations[index].is_target && !operations[index].is_handler; index--) {
        if (python_operation_makes(&operations[index - 1], operations[index].depth, &level)) {
            return index - 1;
        }
    }
    return PYTHON_NO_OPERATION;
}

struct spelling {
    const struct python *python;
    const struct python_listing *listing;
    struct byte_buffer text;
    unsigned parts;
};

static bool spell_constant(struct spelling *spelling, const struct python_operation *operation) {
    const size_t before = spelling->text.count;
    python_repr(
        spelling->python,
        (struct language_object){operation->action == ACTION_LOAD_NUMBER ? OBJECT_INTEGER : OBJECT_IN_MEMORY,
                                 python_operation_constant(spelling->python, spelling->listing, operation),
                                 .integer = operation->argument},
        &spelling->text);
    return spelling->text.count - before <= LONGEST_CONSTANT_SPELT;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_PARTS_SPELT */
static bool spell(struct spelling *spelling, uint32_t index) {
    const struct python_listing *listing = spelling->listing;
    if (index == PYTHON_NO_OPERATION || spelling->parts++ == MOST_PARTS_SPELT) {
        return false;
    }
    const struct python_operation *operation = &listing->operations.items[index];
    const char action = operation->action;
    if (action == ACTION_LOAD_CONSTANT || action == ACTION_LOAD_NUMBER) {
        return spell_constant(spelling, operation);
    }
    if (action == ACTION_LOAD_ITEM || action == ACTION_STORE_ITEM) {
        bool is_plain = spell(spelling, only_maker(listing, index, 1));
        VECTOR_PUSH(&spelling->text, '[');
        is_plain = is_plain && spell(spelling, only_maker(listing, index, 0));
        VECTOR_PUSH(&spelling->text, ']');
        return is_plain;
    }
    if (action == ACTION_LOAD_ATTRIBUTE || action == ACTION_STORE_ATTRIBUTE) {
        if (!spell(spelling, only_maker(listing, index, 0))) {
            return false;
        }
        if (operation->effect > 0) {
            return true; /* of a method and its object, the object is meant */
        }
        VECTOR_PUSH(&spelling->text, '.');
    }
    char *name = python_operation_name(spelling->python, listing, operation);
    /* Names that no source could have are made by the compiler, or by a rewriting of assertions. */
    const bool is_plain = name != NULL && *name != '@' && *name != '.';
    byte_buffer_append_text(&spelling->text, is_plain ? name : "");
    free(name);
    return is_plain;
}

char *python_spell_operation(const struct python *python, const struct python_listing *listing,
                             uint32_t index) {
    struct spelling spelling = {python, listing, .parts = 0};
    if (!spell(&spelling, index)) {
        free(spelling.text.items);
        return NULL;
    }
    VECTOR_PUSH(&spelling.text, 0);
    return (char *)spelling.text.items;
}

char *python_spell_operand(const struct python *python, const struct python_listing *listing, uint32_t index,
                           int operand) {
    return python_spell_operation(python, listing, only_maker(listing, index, operand));
}
