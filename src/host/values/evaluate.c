#include "host/values/evaluate.h"

#include <stdio.h>
#include <string.h>

#include "host/base/report.h"
#include "host/values/call_sites.h"
#include "host/values/linking.h"

#define MOST_CALLERS 64
#define LONGEST_COMPARED_TEXT MIB

static number_bits fail(struct evaluation *evaluation, enum problem problem) {
    if (evaluation->problem == PROBLEM_NONE) {
        evaluation->problem = problem;
    }
    return 0;
}

bool evaluate_memory(struct evaluation *evaluation, uint64_t address, void *bytes, size_t size) {
    if (evaluation->problem != PROBLEM_NONE) {
        return false;
    }
    size_t got = size == 0 || evaluation->program->read == NULL
                     ? 0
                     : evaluation->program->read(evaluation->program->context, address, bytes, size);
    if (got < size) {
        evaluation->problem = PROBLEM_MEMORY;
        evaluation->bad_address = address + got;
    }
    return got == size;
}

static number_bits entry_value(struct evaluation *evaluation, const struct passed_value *passed) {
    struct arena arena = {0};
    struct argument argument;
    number_bits bits = 0;
    bool is_known = evaluation->callers++ < MOST_CALLERS &&
                    call_sites_find_argument(&arena, passed, evaluation->frame, &argument);
    if (is_known) {
        struct evaluation outer = {
            .program = evaluation->program, .frame = argument.caller, .callers = evaluation->callers};
        Dwarf_Die function = passed->function;
        is_known = argument.target == NULL ||
                   evaluate_term(&outer, argument.target) == passed->code.bias + die_entry(&function);
        bits = evaluate_term(&outer, argument.value);
        is_known = is_known && outer.problem == PROBLEM_NONE;
        evaluation->callers = outer.callers;
    }
    arena_free(&arena);
    return is_known ? bits : fail(evaluation, PROBLEM_OPTIMISED_OUT);
}

static bool is_same_text(struct evaluation *evaluation, uint64_t first, uint64_t second) {
    for (uint64_t at = 0; at < LONGEST_COMPARED_TEXT; at++) {
        char a;
        char b;
        if (!evaluate_memory(evaluation, first + at, &a, 1) ||
            !evaluate_memory(evaluation, second + at, &b, 1) || a != b) {
            return false;
        }
        if (a == '\0') {
            return true;
        }
    }
    return fail(evaluation, PROBLEM_TOO_COMPLEX) != 0;
}

void evaluate_pieces(struct evaluation *evaluation, const struct pieces *pieces, uint64_t offset, size_t size,
                     uint8_t *bytes, uint8_t *missing) {
    memset(bytes, 0, size);
    memset(missing, 0xff, size);
    VECTOR_EACH(piece, pieces) {
        uint64_t start = max_u64(piece->first_bit, offset * 8);
        uint64_t end = min_u64(piece->first_bit + piece->bits, (offset + size) * 8);
        if (offset > UINT32_MAX || start >= end || evaluation->problem != PROBLEM_NONE) {
            continue;
        }
        number_bits bits = evaluate_term(evaluation, piece->term) >> (start - piece->first_bit);
        if (evaluation->problem == PROBLEM_OPTIMISED_OUT ||
            evaluation->problem == PROBLEM_SYNTHETIC_POINTER) {
            evaluation->problem = PROBLEM_NONE;
            continue;
        }
        while (start < end) {
            unsigned count = (unsigned)min_u64(8 - start % 8, end - start);
            unsigned mask = ((1U << count) - 1) << start % 8;
            bytes[start / 8 - offset] |= (uint8_t)((unsigned)bits << start % 8 & mask);
            missing[start / 8 - offset] &= (uint8_t)~mask;
            bits >>= count;
            start += count;
        }
    }
}

/* The kinds whose first operand is always wanted, and has given `first`. */
static number_bits apply(struct evaluation *evaluation, const struct term *term, number_bits first) {
    number_bits bits = 0;
    number_bits missing = 0;
    switch (term->kind) {
    case TERM_LOAD:
        evaluate_memory(evaluation, (uint64_t)first, &bits, term->format.bytes);
        return number_fit(bits, term->format);
    case TERM_REINTERPRET:
        return number_fit(first, term->format);
    case TERM_CONVERT:
        return number_convert(first, term->operands[0]->format, term->format);
    case TERM_CHOICE:
        return evaluate_term(evaluation, term->operands[first != 0 ? 1 : 2]);
    case TERM_GATHER:
        evaluate_pieces(evaluation, term->detail, (uint64_t)first, term->format.bytes, (uint8_t *)&bits,
                        (uint8_t *)&missing);
        return missing == 0 ? number_fit(bits, term->format) : fail(evaluation, PROBLEM_OPTIMISED_OUT);
    case TERM_SAME_TEXT:
        return is_same_text(evaluation, (uint64_t)first,
                            (uint64_t)evaluate_term(evaluation, term->operands[1]));
    case TERM_THREAD_BLOCK:
        bits = linking_find_thread_block(term->detail, evaluation->program, (uint64_t)first);
        return bits != 0 ? bits : fail(evaluation, PROBLEM_NO_THREAD_STORAGE);
    default:
        bits = evaluate_term(evaluation, term->operands[1]);
        return number_operate((enum operation)term->number, term->operands[0]->format, &first, bits)
                   ? first
                   : fail(evaluation, PROBLEM_DIVISION);
    }
}

number_bits evaluate_term(struct evaluation *evaluation, const struct term *term) {
    const struct frame *frame = evaluation->frame;
    number_bits bits;
    switch (term->kind) {
    case TERM_CONSTANT:
        return term->number;
    case TERM_PROBLEM:
        return fail(evaluation, (enum problem)term->number);
    case TERM_POINTER:
        return fail(evaluation, PROBLEM_SYNTHETIC_POINTER);
    case TERM_REGISTER:
        return (frame->known & REGISTER_BIT((unsigned)term->number)) != 0
                   ? frame->registers.value[(unsigned)term->number]
                   : fail(evaluation, PROBLEM_OPTIMISED_OUT);
    case TERM_VECTOR:
        if (frame->xstate == NULL) {
            return fail(evaluation, PROBLEM_OPTIMISED_OUT);
        }
        memcpy(&bits, frame->xstate->bytes + (size_t)term->number, sizeof bits);
        return bits;
    case TERM_CFA:
        return frame->cfa != 0 ? frame->cfa : evaluate_term(evaluation, term->operands[0]);
    case TERM_ENTRY_VALUE:
        return number_fit(entry_value(evaluation, term->detail), term->format);
    default:
        bits = evaluate_term(evaluation, term->operands[0]);
        return evaluation->problem == PROBLEM_NONE ? apply(evaluation, term, bits) : 0;
    }
}

static const char *const reasons[] = {
    [PROBLEM_NONE] = "",
    [PROBLEM_OPTIMISED_OUT] = "the value has been optimized out",
    [PROBLEM_SYNTHETIC_POINTER] = "the pointer has been optimized out, though what it points to may be known",
    [PROBLEM_MEMORY] = "Cannot access memory at address",
    [PROBLEM_DIVISION] = "Division by zero",
    [PROBLEM_TOO_COMPLEX] = "the value takes too many steps to compute",
    [PROBLEM_DAMAGED] = "the debug information for the value is damaged",
    [PROBLEM_NO_THREAD_STORAGE] = "the thread has no storage for this thread-local variable yet",
    [PROBLEM_OTHER_VARIANT] = "the enum holds another variant",
};

bool evaluate_failure(const struct evaluation *evaluation) {
    if (evaluation->problem == PROBLEM_MEMORY) {
        return failure("cannot access memory at address 0x%lx", evaluation->bad_address);
    }
    return failure("%s", reasons[evaluation->problem]);
}

void evaluate_describe_problem(const struct evaluation *evaluation, char text[PROBLEM_TEXT_BYTES]) {
    enum problem problem = evaluation->problem;
    if (problem == PROBLEM_OPTIMISED_OUT || problem == PROBLEM_SYNTHETIC_POINTER) {
        stpcpy(text, problem == PROBLEM_OPTIMISED_OUT ? "<optimized out>" : "<synthetic pointer>");
    } else if (problem == PROBLEM_MEMORY) {
        snprintf(text, PROBLEM_TEXT_BYTES, "<error: %s 0x%lx>", reasons[problem], evaluation->bad_address);
    } else {
        snprintf(text, PROBLEM_TEXT_BYTES, "<error: %s>", reasons[problem]);
    }
}
