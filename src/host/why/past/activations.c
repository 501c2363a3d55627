#include "host/why/past/activations.h"

#include "host/why/past/store.h"

#define RED_ZONE_BYTES 128
#define MOST_BLOCKS_SINCE_TAIL_CALL 20000
#define MOST_TAIL_CALLS 4
#define NO_BLOCK UINT32_MAX

#define ENTRIES_BETWEEN_MARKS 128

/* The stack just before an entry. */
struct stack_mark {
    size_t entry;
    const struct activation *stack;
};

/* Most calls return within their stretch, and are never made lasting. */
struct growing_stack {
    const struct activation *base;
    VECTOR(struct activation) above;
};

static uint64_t top_slot(const struct growing_stack *stack) {
    return stack->above.count > 0 ? stack->above.items[stack->above.count - 1].slot
           : stack->base != NULL  ? stack->base->slot
                                  : 0;
}

/* This also ends the calls that an exception or a longjmp has passed over. */
static void pop_below(struct growing_stack *stack, uint32_t stack_pointer) {
    for (uint64_t slot; (slot = top_slot(stack)) != 0 && (int32_t)(stack_pointer - (uint32_t)slot) > 0;) {
        if (stack->above.count > 0) {
            stack->above.count--;
        } else {
            stack->base = stack->base->caller;
        }
    }
}

static const struct activation *make_lasting(struct past *past, struct growing_stack *stack) {
    const struct activation *top = stack->base;
    VECTOR_EACH(activation, &stack->above) {
        struct activation *copy = pool_allocate(&past->has.pool, sizeof *copy);
        *copy = *activation;
        copy->caller = top;
        copy->depth = top != NULL ? top->depth + 1 : 1;
        top = copy;
    }
    free(stack->above.items);
    return top;
}

static void end_block(struct past *past, struct growing_stack *stack, instant last, union entry block,
                      union entry access) {
    if (block.block.ending == ENDS_IN_CALL && access.access.writes) {
        VECTOR_PUSH(&stack->above, (struct activation){access.access.address, last, .block = block.block.id});
    } else if (block.block.ending == ENDS_IN_RETURN && access.access.address != top_slot(stack) &&
               past->has.first_stack_switch == NEVER) {
        past->has.first_stack_switch = last;
    }
}

static const struct activation *follow(struct past *past, size_t number, struct stack_mark from, size_t end) {
    const struct stretch *stretch = &past->has.stretches.items[number];
    struct growing_stack stack = {.base = from.stack};
    union entry block = {0};
    size_t start = 0;
    for (size_t index = from.entry; index < end; index++) {
        const union entry entry = stretch->entries[index];
        if (entry.block.kind == ENTRY_BLOCK) {
            block = entry;
            start = index;
            pop_below(&stack, entry.block.stack_pointer);
        } else if (entry.block.kind == ENTRY_EVENT) {
            const uint64_t slot = past->has.events.items[entry.block.stack_pointer].handler_stack;
            block = entry;
            if (slot != 0) {
                VECTOR_PUSH(&stack.above,
                            (struct activation){slot, instant_at(number, index, 0), .block = NO_BLOCK});
            }
        } else if (block.block.ending != ENDS_PLAINLY && entry.access.instruction + 1 == block.block.count) {
            end_block(past, &stack, instant_at(number, start, entry.access.instruction), block, entry);
        }
    }
    return make_lasting(past, &stack);
}

const struct activation *activation_after(struct past *past, size_t stretch) {
    const struct stretch *whole = &past->has.stretches.items[stretch];
    return follow(past, stretch, (struct stack_mark){0, whole->stack}, whole->count);
}

static const struct stack_mark *make_marks(struct past *past, size_t number) {
    struct stretch *stretch = &past->has.stretches.items[number];
    struct stack_mark mark = {0, stretch->stack};
    stretch->marks =
        pool_allocate(&past->has.pool, (stretch->count / ENTRIES_BETWEEN_MARKS + 1) * sizeof mark);
    for (size_t index = 0; index * ENTRIES_BETWEEN_MARKS < stretch->count; index++) {
        size_t entry = index * ENTRIES_BETWEEN_MARKS;
        while (entry_is_access(stretch->entries[entry])) {
            entry--;
        }
        mark = stretch->marks[index] = (struct stack_mark){entry, follow(past, number, mark, entry)};
    }
    return stretch->marks;
}

const struct activation *activation_at(struct past *past, instant at) {
    const struct stretch *stretch = stretch_of(past, at);
    const struct stack_mark *marks =
        stretch->marks != NULL ? stretch->marks : make_marks(past, instant_stretch(at));
    past_spend(past, 2);
    return follow(past, instant_stretch(at), marks[instant_entry(at) / ENTRIES_BETWEEN_MARKS],
                  instant_entry(at) + 1);
}

bool activations_are_sound(const struct past *past, instant at) {
    return past->has.first_stack_switch == NEVER || at <= past->has.first_stack_switch;
}

/* In doubt, it is. */
bool activation_is_live(struct past *past, const struct activation *activation, instant at) {
    const uint32_t tid = past_thread_of(past, activation->called);
    const struct activation *live = NULL;
    if (past_thread_of(past, at) == tid ||
        past_process_of(past, at) != past_process_of(past, activation->called)) {
        live = activation_at(past, at);
        if (past_thread_of(past, at) != tid) {
            return true;
        }
    } else {
        size_t number = instant_stretch(at);
        while (past->has.stretches.items[number].tid != tid) {
            number--;
        }
        if (past->has.stretches.items[number].entries == NULL) {
            return true;
        }
        live = activation_after(past, number);
    }
    while (live != NULL && live->called > activation->called) {
        live = live->caller;
    }
    return live != NULL && live->called == activation->called;
}

struct code_place activation_call(struct past *past, const struct activation *activation) {
    if (activation->block == NO_BLOCK) {
        return past_holds(past, activation->called) ? code_place_at(past, activation->called)
                                                    : (struct code_place){0};
    }
    const struct past_block *block = past_decoded_block(past, activation->block);
    return (struct code_place){block->code, &block->operations[instant_instruction(activation->called)]};
}

uint64_t activation_caller_pc(struct past *past, instant at) {
    const struct activation *activation = activation_at(past, at);
    const struct machine_operation *call =
        activation != NULL ? activation_call(past, activation).operation : NULL;
    return call != NULL ? call->pc : 0;
}

static bool begins_function(struct past *past, instant at) {
    const struct code_place place = code_place_at(past, at);
    struct symbol symbol;
    return place.code.module != NULL &&
           places_symbol_at(place.code.module, place.operation->pc - place.code.bias, &symbol) &&
           symbol.offset == place.operation->pc - place.code.bias && strstr(symbol.name, ".cold") == NULL;
}

/* The stubs of the PLT have no symbols, and are passed over. So are a library's own tail calls. */
instant activation_tail_call(struct past *past, const struct activation *activation, instant inside) {
    bool has_passed_start = false;
    for (unsigned count = 0; count < MOST_BLOCKS_SINCE_TAIL_CALL && past_holds(past, inside); count++) {
        const instant start = inside - instant_instruction(inside);
        const union entry entry = entry_of(past, start);
        inside = past_previous(past, start);
        if (inside <= activation->called || !past_holds(past, inside)) {
            break;
        }
        if (entry.block.kind != ENTRY_BLOCK || entry.block.stack_pointer != (uint32_t)activation->slot) {
            continue;
        }
        const struct machine_operation *jump = past_operation(past, inside);
        const struct placed_module code = past_code(past, inside);
        struct symbol symbol;
        const uint64_t target = past_operation(past, start)->pc;
        has_passed_start = has_passed_start || past_is_in_system(past, start) || begins_function(past, start);
        if (has_passed_start && jump != NULL && jump->class != CLASS_RETURN && code.module != NULL &&
            !module_is_of_system(code.module) &&
            places_symbol_at(code.module, jump->pc - code.bias, &symbol) &&
            jump->pc - code.bias - symbol.offset < symbol.size &&
            target - code.bias - symbol.offset >= symbol.size && strstr(symbol.name, ".cold") == NULL) {
            return inside;
        }
    }
    return NEVER;
}

struct code_place code_place_at(struct past *past, instant at) {
    while (past_holds(past, at) && past_event(past, at) != NULL) {
        at = past_previous(past, at);
    }
    return past_holds(past, at) ? (struct code_place){past_code(past, at), past_operation(past, at)}
                                : (struct code_place){0};
}

/* Only the stack pointer at the start of a block is known, so the innermost frame is taken to reach as far
 * as the instructions of that block can have taken it. */
static bool is_above_stack_pointer(struct past *past, instant at, uint64_t slot, uint64_t address) {
    const union entry entry = entry_of(past, at);
    uint64_t lowest = slot - (uint32_t)((uint32_t)slot - entry.block.stack_pointer) - RED_ZONE_BYTES;
    const struct machine_operation *operation = past_operation(past, at) - instant_instruction(at);
    for (unsigned left = instant_instruction(at); left-- > 0; operation++) {
        if (operation->mnemonic == ZYDIS_MNEMONIC_SUB && operation->operands[0].holder == RSP) {
            lowest -= operation->operands[1].holder == A_CONSTANT ? operation->operands[1].number : 0;
        }
        lowest -= operation->mnemonic == ZYDIS_MNEMONIC_PUSH ? sizeof(uint64_t) : 0;
    }
    return address >= lowest;
}

const struct activation *activation_holding(struct past *past, instant at, uint64_t address,
                                            struct code_place *place) {
    while (past_holds(past, at) && past_event(past, at) != NULL) {
        at = past_previous(past, at);
    }
    if (!past_holds(past, at)) {
        return NULL;
    }
    /* No stack is so large, and this spares most callers the rest. */
    const uint32_t height = (uint32_t)address - entry_of(past, at).block.stack_pointer + 64 * MIB;
    const struct activation *activation =
        height < GIB && activations_are_sound(past, at) ? activation_at(past, at) : NULL;
    if (activation == NULL || !is_above_stack_pointer(past, at, activation->slot, address)) {
        return NULL;
    }
    const struct activation *callee = NULL;
    for (; activation != NULL && activation->slot + sizeof(uint64_t) <= address;
         activation = activation->caller) {
        if (activation->block == NO_BLOCK || !past_spend(past, activation->depth % 16 == 0)) {
            return NULL;
        }
        callee = activation;
    }
    *place = callee != NULL ? activation_call(past, callee) : code_place_at(past, at);
    return activation;
}

uint64_t activation_register(const struct activation *activation, struct code_place place, uint8_t holder) {
    struct frame_rule rule;
    return activation != NULL && place.operation != NULL && place.code.module != NULL &&
                   frames_rule_at(place.code.module, place.operation->pc - place.code.bias, &rule) &&
                   !rule.is_outermost && rule.base == holder
               ? activation->slot + sizeof(uint64_t) - (uint64_t)(int64_t)rule.cfa_offset
               : 0;
}

/* Returns whether the stack goes on: as in gdb, it ends at `main`. */
static bool add_frames(struct code_place at, bool is_call, struct frames *frames) {
    if (at.operation == NULL) {
        return false;
    }
    const uint64_t address = at.operation->pc + (is_call ? at.operation->length : 0);
    const uint64_t offset = address - is_call - at.code.bias;
    const char *function = NULL;
    for (const struct place *place = places_at(at.code.module, offset); place != NULL; place = place->outer) {
        VECTOR_PUSH(frames,
                    (struct frame){.code = at.code, .place = place, .address = address, .offset = offset});
        function = place->function;
    }
    return function == NULL || strcmp(function, "main") != 0;
}

void activations_frames(struct past *past, instant at, size_t most, struct frames *frames) {
    const struct activation *activation = activation_at(past, at);
    frames->count = 0;
    bool goes_on = add_frames(code_place_at(past, at), false, frames);
    for (; goes_on && activation != NULL && frames->count < most; activation = activation->caller) {
        for (unsigned count = 0; count < MOST_TAIL_CALLS && frames->count < most / 4 &&
                                 (at = activation_tail_call(past, activation, at)) != NEVER;
             count++) {
            goes_on &= add_frames(code_place_at(past, at), true, frames);
        }
        goes_on =
            goes_on && add_frames(activation_call(past, activation), activation->block != NO_BLOCK, frames);
        at = activation->called;
    }
    frames->is_cut = goes_on && activation != NULL;
}
