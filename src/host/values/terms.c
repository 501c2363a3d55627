#include "host/values/terms.h"

#include <string.h>

const struct term *term_make(struct arena *arena, struct term term) {
    term.weight++;
    for (size_t index = 0; index < COUNT_OF(term.operands) && term.operands[index] != NULL; index++) {
        term.weight += term.operands[index]->weight;
    }
    if (term.weight > TERM_MOST_WEIGHT) {
        term = (struct term){
            .kind = TERM_PROBLEM, .format = term.format, .weight = 1, .number = PROBLEM_TOO_COMPLEX};
    }
    return ARENA_COPY(arena, &term);
}

const struct term *term_constant(struct arena *arena, struct format format, number_bits bits) {
    return term_make(
        arena, (struct term){.kind = TERM_CONSTANT, .format = format, .number = number_fit(bits, format)});
}

const struct term *term_word(struct arena *arena, uint64_t word) {
    return term_constant(arena, FORMAT_WORD, word);
}

const struct term *term_problem(struct arena *arena, enum problem problem) {
    return term_make(arena, (struct term){.kind = TERM_PROBLEM, .format = FORMAT_WORD, .number = problem});
}

const struct term *term_register(struct arena *arena, unsigned index) {
    return term_make(arena, (struct term){.kind = TERM_REGISTER, .format = FORMAT_WORD, .number = index});
}

const struct term *term_vector(struct arena *arena, unsigned xstate_offset) {
    return term_make(arena,
                     (struct term){.kind = TERM_VECTOR, .format = FORMAT_WIDEST, .number = xstate_offset});
}

const struct term *term_load(struct arena *arena, struct format format, const struct term *address) {
    return term_make(arena, (struct term){.kind = TERM_LOAD, .format = format, .operands = {address}});
}

const struct term *term_reinterpret(struct arena *arena, struct format format, const struct term *term) {
    if (format_equals(format, term->format)) {
        return term;
    }
    if (term->kind == TERM_CONSTANT) {
        return term_constant(arena, format, term->number);
    }
    return term_make(arena, (struct term){.kind = TERM_REINTERPRET, .format = format, .operands = {term}});
}

const struct term *term_convert(struct arena *arena, struct format format, const struct term *term) {
    if (format_equals(format, term->format) ||
        (format.kind != NUMBER_FLOAT && term->format.kind != NUMBER_FLOAT)) {
        return term_reinterpret(arena, format, term);
    }
    if (term->kind == TERM_CONSTANT) {
        return term_constant(arena, format, number_convert(term->number, term->format, format));
    }
    return term_make(arena, (struct term){.kind = TERM_CONVERT, .format = format, .operands = {term}});
}

const struct term *term_copy_of(struct arena *arena, const struct term *term) {
    if (term->kind != TERM_REGISTER && term->kind != TERM_VECTOR && term->kind != TERM_LOAD) {
        return term;
    }
    return term_make(arena,
                     (struct term){.kind = TERM_REINTERPRET, .format = term->format, .operands = {term}});
}

/* A shorter way to add `b` to an integer, or NULL. */
static const struct term *simplify_sum(struct arena *arena, const struct term *a, const struct term *b) {
    if (a->kind == TERM_POINTER) {
        struct storage moved = {term_operate(arena, OPERATION_ADD, a->operands[0], b), a->detail};
        return storage_pointer(arena, moved);
    }
    if (b->kind != TERM_CONSTANT) {
        return NULL;
    }
    if (a->kind == TERM_OPERATION && a->number == OPERATION_ADD && a->operands[1]->kind == TERM_CONSTANT) {
        return term_operate(arena, OPERATION_ADD, a->operands[0],
                            term_operate(arena, OPERATION_ADD, a->operands[1], b));
    }
    return b->number == 0 ? a : NULL;
}

const struct term *term_operate(struct arena *arena, enum operation operation, const struct term *a,
                                const struct term *b) {
    bool is_shift = operation == OPERATION_SHIFT_LEFT || operation == OPERATION_SHIFT_RIGHT;
    b = is_shift ? b : term_convert(arena, a->format, b);
    struct format format = operation >= OPERATION_EQUAL ? FORMAT_INT : a->format;
    number_bits folded = a->number;
    if (a->kind == TERM_CONSTANT && b->kind == TERM_CONSTANT &&
        number_operate(operation, a->format, &folded, b->number)) {
        return term_constant(arena, format, folded);
    }
    if (is_shift && b->kind == TERM_CONSTANT && b->number == 0) {
        return a;
    }
    const struct term *sum =
        operation == OPERATION_ADD && format.kind != NUMBER_FLOAT ? simplify_sum(arena, a, b) : NULL;
    if (sum != NULL) {
        return sum;
    }
    return term_make(
        arena,
        (struct term){.kind = TERM_OPERATION, .format = format, .operands = {a, b}, .number = operation});
}

const struct term *term_operate_with(struct arena *arena, enum operation operation, const struct term *a,
                                     uint64_t b) {
    return term_operate(arena, operation, a, term_constant(arena, FORMAT_LONG, b));
}

const struct term *term_is_zero(struct arena *arena, const struct term *term) {
    if (term->kind == TERM_POINTER) {
        return term_constant(arena, FORMAT_INT, 0);
    }
    return term_operate_with(arena, OPERATION_EQUAL, term, 0);
}

const struct term *term_negate(struct arena *arena, const struct term *term) {
    const struct term *zero = term_constant(arena, term->format, number_from_real(-0.0L, term->format));
    return term_operate(arena, OPERATION_SUBTRACT, zero, term);
}

const struct term *term_choose(struct arena *arena, const struct term *condition, const struct term *then,
                               const struct term *otherwise) {
    otherwise = term_convert(arena, then->format, otherwise);
    if (condition->kind == TERM_CONSTANT) {
        return condition->number != 0 ? then : otherwise;
    }
    return term_make(
        arena,
        (struct term){.kind = TERM_CHOICE, .format = then->format, .operands = {condition, then, otherwise}});
}

void pieces_add_bytes(struct arena *arena, struct pieces *pieces, uint64_t first_bit, const uint8_t *bytes,
                      size_t size) {
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        size_t length = min_u64(size - done, sizeof word);
        memcpy(&word, bytes + done, length);
        VECTOR_PUSH(pieces,
                    (struct piece){first_bit + done * 8, (unsigned)length * 8, term_word(arena, word)});
    }
}

struct storage storage_of_pieces(struct arena *arena, struct pieces pieces) {
    arena_adopt(arena, pieces.items);
    return (struct storage){term_word(arena, 0), ARENA_COPY(arena, &pieces)};
}

struct storage storage_of_term(struct arena *arena, const struct term *term) {
    struct piece piece = {0, term->format.bytes * 8U, term};
    return storage_of_pieces(arena, (struct pieces){heap_copy(&piece, sizeof piece), 1, 1});
}

struct storage storage_optimised_out(struct arena *arena) {
    return storage_of_pieces(arena, (struct pieces){0});
}

struct storage storage_advance(struct arena *arena, struct storage storage, uint64_t bytes) {
    return (struct storage){term_operate_with(arena, OPERATION_ADD, storage.address, bytes), storage.pieces};
}

static const struct term *term_within(struct arena *arena, enum term_kind kind, struct format format,
                                      struct storage storage) {
    uint64_t weight = 0;
    VECTOR_EACH(piece, storage.pieces) {
        weight += piece->term->kind == TERM_CONSTANT ? 0 : piece->term->weight;
    }
    return term_make(arena, (struct term){.kind = kind,
                                          .format = format,
                                          .weight = (uint32_t)min_u64(weight, TERM_MOST_WEIGHT),
                                          .operands = {storage.address},
                                          .detail = storage.pieces});
}

const struct term *storage_pointer(struct arena *arena, struct storage storage) {
    if (storage.pieces != NULL && storage.pieces->count == 0) {
        return term_problem(arena, PROBLEM_OPTIMISED_OUT);
    }
    return storage.pieces == NULL ? storage.address : term_within(arena, TERM_POINTER, FORMAT_WORD, storage);
}

struct storage storage_at(struct arena *arena, const struct term *pointer) {
    if (pointer->kind == TERM_POINTER) {
        return (struct storage){pointer->operands[0], pointer->detail};
    }
    return (struct storage){term_convert(arena, FORMAT_WORD, pointer), NULL};
}

/* Bits beyond those that were asked for may hold anything. */
static const struct term *join_pieces(struct arena *arena, const struct pieces *pieces, uint64_t first_bit,
                                      unsigned bits) {
    const struct term *joined = NULL;
    unsigned done = 0;
    VECTOR_EACH(piece, pieces) {
        uint64_t skipped = first_bit + done - piece->first_bit;
        if (done >= bits || skipped >= piece->bits) {
            continue;
        }
        if (done == 0 && skipped == 0 && piece->bits >= bits) {
            return piece->term;
        }
        struct format format = bits > 64 || piece->bits > 64 ? FORMAT_WIDEST : FORMAT_WORD;
        const struct term *part = term_reinterpret(arena, format, piece->term);
        part = term_operate_with(arena, OPERATION_SHIFT_RIGHT, part, skipped);
        if (joined != NULL) {
            const struct term *mask = term_constant(arena, format, ((number_bits)1 << done) - 1);
            part =
                term_operate(arena, OPERATION_OR, term_operate_with(arena, OPERATION_SHIFT_LEFT, part, done),
                             term_operate(arena, OPERATION_AND, mask, joined));
        }
        joined = part;
        done += piece->bits - (unsigned)skipped;
    }
    return joined != NULL && done >= bits ? joined : term_problem(arena, PROBLEM_OPTIMISED_OUT);
}

static bool is_fixed_in_pieces(struct storage storage) {
    return storage.pieces != NULL && storage.address->kind == TERM_CONSTANT &&
           storage.address->number < UINT32_MAX;
}

const struct term *storage_load(struct arena *arena, struct storage storage, struct format format) {
    if (storage.pieces == NULL) {
        return term_load(arena, format, storage.address);
    }
    if (!is_fixed_in_pieces(storage)) {
        return term_within(arena, TERM_GATHER, format, storage);
    }
    uint64_t first_bit = (uint64_t)storage.address->number * 8;
    return term_reinterpret(arena, format, join_pieces(arena, storage.pieces, first_bit, format.bytes * 8U));
}

const struct term *storage_load_bits(struct arena *arena, struct storage storage, struct format format,
                                     unsigned first_bit, unsigned bits) {
    const struct term *field;
    if (is_fixed_in_pieces(storage)) {
        field = join_pieces(arena, storage.pieces, (uint64_t)storage.address->number * 8 + first_bit, bits);
    } else {
        struct format covering = {NUMBER_UNSIGNED, (uint8_t)((first_bit + bits + 7) / 8)};
        field = term_operate_with(arena, OPERATION_SHIFT_RIGHT, storage_load(arena, storage, covering),
                                  first_bit);
    }
    field = term_reinterpret(arena, format.kind == NUMBER_SIGNED ? FORMAT_LONG : FORMAT_WORD, field);
    field = term_operate_with(arena, OPERATION_SHIFT_LEFT, field, 64 - bits);
    return term_reinterpret(arena, format, term_operate_with(arena, OPERATION_SHIFT_RIGHT, field, 64 - bits));
}
