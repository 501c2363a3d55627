#include "host/values/term_stack.h"

void stack_push_as(struct term_stack *stack, const struct term *term, bool is_typed) {
    if (stack->depth == TERM_STACK_DEPTH) {
        stack->problem = PROBLEM_TOO_COMPLEX;
        return;
    }
    stack->typed = (stack->typed & ~(1U << stack->depth)) | (uint32_t)is_typed << stack->depth;
    stack->terms[stack->depth++] = is_typed ? term : term_reinterpret(stack->arena, FORMAT_WORD, term);
}

void stack_push(struct term_stack *stack, const struct term *term) {
    stack_push_as(stack, term, false);
}

const struct term *stack_pop(struct term_stack *stack) {
    if (stack->depth == 0) {
        stack->problem = PROBLEM_DAMAGED;
        return term_problem(stack->arena, PROBLEM_DAMAGED);
    }
    return stack->terms[--stack->depth];
}

static bool is_typed(const struct term_stack *stack, uint64_t from_top) {
    return from_top < stack->depth && (stack->typed >> (stack->depth - 1 - from_top) & 1) != 0;
}

static void pick(struct term_stack *stack, uint64_t from_top) {
    if (from_top >= stack->depth) {
        stack->problem = PROBLEM_DAMAGED;
        return;
    }
    stack_push_as(stack, stack->terms[stack->depth - 1 - from_top], is_typed(stack, from_top));
}

/* Moves the top entry under the `count - 1` that follow it. */
static void rotate(struct term_stack *stack, unsigned count) {
    const struct term *terms[3];
    bool types[3];
    for (unsigned index = 0; index < count; index++) {
        types[index] = is_typed(stack, 0);
        terms[index] = stack_pop(stack);
    }
    for (unsigned index = count; index > 0; index--) {
        stack_push_as(stack, terms[index % count], types[index % count]);
    }
}

static const struct arithmetic {
    uint8_t atom;
    uint8_t operation;
    bool is_signed; /* where the operands have no type */
    bool is_swapped;
} arithmetic[] = {
    {DW_OP_plus, OPERATION_ADD, false, false},        {DW_OP_minus, OPERATION_SUBTRACT, false, false},
    {DW_OP_mul, OPERATION_MULTIPLY, false, false},    {DW_OP_div, OPERATION_DIVIDE, true, false},
    {DW_OP_mod, OPERATION_REMAINDER, false, false},   {DW_OP_shl, OPERATION_SHIFT_LEFT, false, false},
    {DW_OP_shr, OPERATION_SHIFT_RIGHT, false, false}, {DW_OP_shra, OPERATION_SHIFT_RIGHT, true, false},
    {DW_OP_and, OPERATION_AND, false, false},         {DW_OP_or, OPERATION_OR, false, false},
    {DW_OP_xor, OPERATION_XOR, false, false},         {DW_OP_eq, OPERATION_EQUAL, false, false},
    {DW_OP_ne, OPERATION_EQUAL, false, false},        {DW_OP_lt, OPERATION_LESS, true, false},
    {DW_OP_gt, OPERATION_LESS, true, true},           {DW_OP_le, OPERATION_LESS_OR_EQUAL, true, false},
    {DW_OP_ge, OPERATION_LESS_OR_EQUAL, true, true},
};

static void calculate(struct term_stack *stack, const struct arithmetic *how) {
    struct arena *arena = stack->arena;
    bool has_type = is_typed(stack, 1);
    const struct term *b = stack_pop(stack);
    const struct term *a = stack_pop(stack);
    struct format own = a->format;
    struct format format = own;
    bool is_real = own.kind == NUMBER_FLOAT;
    if (is_real != (b->format.kind == NUMBER_FLOAT) ||
        (is_real && operation_is_for_integers(how->operation))) {
        stack->problem = PROBLEM_DAMAGED;
        return;
    }
    if (!has_type || how->operation == OPERATION_SHIFT_RIGHT) {
        format.kind = how->is_signed ? NUMBER_SIGNED : NUMBER_UNSIGNED;
    }
    a = term_reinterpret(arena, format, a);
    b = term_convert(arena, format, b);
    const struct term *result =
        term_operate(arena, how->operation, how->is_swapped ? b : a, how->is_swapped ? a : b);
    if (how->operation >= OPERATION_EQUAL) {
        stack_push(stack, how->atom == DW_OP_ne ? term_is_zero(arena, result) : result);
    } else {
        stack_push_as(stack, term_reinterpret(arena, own, result), has_type);
    }
}

static void calculate_unary(struct term_stack *stack, const Dwarf_Op *operation) {
    struct arena *arena = stack->arena;
    bool has_type = is_typed(stack, 0);
    const struct term *term = stack_pop(stack);
    if (operation->atom == DW_OP_plus_uconst) {
        term = term_operate_with(arena, OPERATION_ADD, term, operation->number);
    } else if (operation->atom == DW_OP_neg) {
        term = term_negate(arena, term);
    } else if (operation->atom == DW_OP_not) {
        term = term_operate_with(arena, OPERATION_XOR, term, UINT64_MAX);
    } else {
        term = has_type ? term : term_reinterpret(arena, FORMAT_LONG, term);
        term = term_choose(arena, term_operate_with(arena, OPERATION_LESS, term, 0), term_negate(arena, term),
                           term);
    }
    stack_push_as(stack, term, has_type);
}

void stack_operate(struct term_stack *stack, const Dwarf_Op *operation) {
    switch (operation->atom) {
    case DW_OP_nop:
        break;
    case DW_OP_dup:
    case DW_OP_over:
    case DW_OP_pick:
        pick(stack, operation->atom == DW_OP_pick ? operation->number : operation->atom == DW_OP_over);
        break;
    case DW_OP_drop:
        stack_pop(stack);
        break;
    case DW_OP_swap:
    case DW_OP_rot:
        rotate(stack, operation->atom == DW_OP_swap ? 2 : 3);
        break;
    case DW_OP_plus_uconst:
    case DW_OP_neg:
    case DW_OP_not:
    case DW_OP_abs:
        calculate_unary(stack, operation);
        break;
    default:
        for (size_t index = 0; index < COUNT_OF(arithmetic); index++) {
            if (arithmetic[index].atom == operation->atom) {
                calculate(stack, &arithmetic[index]);
                return;
            }
        }
        stack->problem = PROBLEM_OPTIMISED_OUT;
    }
}
