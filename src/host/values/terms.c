#include "host/values/terms.h"

#include <string.h>

const struct term *term_make(struct pool *pool, struct term term) {
    term.weight++;
    for (size_t index = 0; index < COUNT_OF(term.operands) && term.operands[index] != NULL; index++) {
        term.weight += term.operands[index]->weight;
    }
    if (term.weight > TERM_MOST_WEIGHT) {
        term = (struct term){
            .kind = TERM_PROBLEM, .format = term.format, .weight = 1, .number = PROBLEM_TOO_COMPLEX};
    }
    return POOL_COPY(pool, &term);
}

const struct term *term_constant(struct pool *pool, struct format format, number_bits bits) {
    return term_make(
        pool, (struct term){.kind = TERM_CONSTANT, .format = format, .number = number_fit(bits, format)});
}

const struct term *term_word(struct pool *pool, uint64_t word) {
    return term_constant(pool, FORMAT_WORD, word);
}

const struct term *term_problem(struct pool *pool, enum problem problem) {
    return term_make(pool, (struct term){.kind = TERM_PROBLEM, .format = FORMAT_WORD, .number = problem});
}

const struct term *term_register(struct pool *pool, unsigned index) {
    return term_make(pool, (struct term){.kind = TERM_REGISTER, .format = FORMAT_WORD, .number = index});
}

const struct term *term_vector(struct pool *pool, unsigned xstate_offset) {
    return term_make(pool,
                     (struct term){.kind = TERM_VECTOR, .format = FORMAT_WIDEST, .number = xstate_offset});
}

const struct term *term_load(struct pool *pool, struct format format, const struct term *address) {
    return term_make(pool, (struct term){.kind = TERM_LOAD, .format = format, .operands = {address}});
}

const struct term *term_reinterpret(struct pool *pool, struct format format, const struct term *term) {
    if (format_equals(format, term->format)) {
        return term;
    }
    if (term->kind == TERM_CONSTANT) {
        return term_constant(pool, format, term->number);
    }
    return term_make(pool, (struct term){.kind = TERM_REINTERPRET, .format = format, .operands = {term}});
}

const struct term *term_convert(struct pool *pool, struct format format, const struct term *term) {
    if (format_equals(format, term->format) ||
        (format.kind != NUMBER_FLOAT && term->format.kind != NUMBER_FLOAT)) {
        return term_reinterpret(pool, format, term);
    }
    if (term->kind == TERM_CONSTANT) {
        return term_constant(pool, format, number_convert(term->number, term->format, format));
    }
    return term_make(pool, (struct term){.kind = TERM_CONVERT, .format = format, .operands = {term}});
}

const struct term *term_copy_of(struct pool *pool, const struct term *term) {
    if (term->kind != TERM_REGISTER && term->kind != TERM_VECTOR && term->kind != TERM_LOAD) {
        return term;
    }
    return term_make(pool,
                     (struct term){.kind = TERM_REINTERPRET, .format = term->format, .operands = {term}});
}

/* A shorter way to add `b` to an integer, or NULL. */
static const struct term *simplify_sum(struct pool *pool, const struct term *a, const struct term *b) {
    if (a->kind == TERM_POINTER) {
        struct storage moved = {term_operate(pool, OPERATION_ADD, a->operands[0], b), a->detail};
        return storage_pointer(pool, moved);
    }
    if (b->kind != TERM_CONSTANT) {
        return NULL;
    }
    if (a->kind == TERM_OPERATION && a->number == OPERATION_ADD && a->operands[1]->kind == TERM_CONSTANT) {
        return term_operate(pool, OPERATION_ADD, a->operands[0],
                            term_operate(pool, OPERATION_ADD, a->operands[1], b));
    }
    return b->number == 0 ? a : NULL;
}

const struct term *term_operate(struct pool *pool, enum operation operation, const struct term *a,
                                const struct term *b) {
    bool is_shift = operation == OPERATION_SHIFT_LEFT || operation == OPERATION_SHIFT_RIGHT;
    b = is_shift ? b : term_convert(pool, a->format, b);
    struct format format = operation >= OPERATION_EQUAL ? FORMAT_INT : a->format;
    number_bits folded = a->number;
    if (a->kind == TERM_CONSTANT && b->kind == TERM_CONSTANT &&
        number_operate(operation, a->format, &folded, b->number)) {
        return term_constant(pool, format, folded);
    }
    if (is_shift && b->kind == TERM_CONSTANT && b->number == 0) {
        return a;
    }
    const struct term *sum =
        operation == OPERATION_ADD && format.kind != NUMBER_FLOAT ? simplify_sum(pool, a, b) : NULL;
    if (sum != NULL) {
        return sum;
    }
    return term_make(
        pool,
        (struct term){.kind = TERM_OPERATION, .format = format, .operands = {a, b}, .number = operation});
}

const struct term *term_operate_with(struct pool *pool, enum operation operation, const struct term *a,
                                     uint64_t b) {
    return term_operate(pool, operation, a, term_constant(pool, FORMAT_LONG, b));
}

const struct term *term_is_zero(struct pool *pool, const struct term *term) {
    if (term->kind == TERM_POINTER) {
        return term_constant(pool, FORMAT_INT, 0);
    }
    return term_operate_with(pool, OPERATION_EQUAL, term, 0);
}

const struct term *term_negate(struct pool *pool, const struct term *term) {
    const struct term *zero = term_constant(pool, term->format, number_from_real(-0.0L, term->format));
    return term_operate(pool, OPERATION_SUBTRACT, zero, term);
}

const struct term *term_choose(struct pool *pool, const struct term *condition, const struct term *then,
                               const struct term *otherwise) {
    otherwise = term_convert(pool, then->format, otherwise);
    if (condition->kind == TERM_CONSTANT) {
        return condition->number != 0 ? then : otherwise;
    }
    return term_make(
        pool,
        (struct term){.kind = TERM_CHOICE, .format = then->format, .operands = {condition, then, otherwise}});
}

void pieces_add_bytes(struct pool *pool, struct pieces *pieces, uint64_t first_bit, const uint8_t *bytes,
                      size_t size) {
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        size_t length = min_u64(size - done, sizeof word);
        memcpy(&word, bytes + done, length);
        VECTOR_PUSH(pieces,
                    (struct piece){first_bit + done * 8, (unsigned)length * 8, term_word(pool, word)});
    }
}

struct storage storage_of_pieces(struct pool *pool, struct pieces pieces) {
    pool_adopt(pool, pieces.items);
    return (struct storage){term_word(pool, 0), POOL_COPY(pool, &pieces)};
}

struct storage storage_of_term(struct pool *pool, const struct term *term) {
    struct piece piece = {0, term->format.bytes * 8U, term};
    return storage_of_pieces(pool, (struct pieces){heap_copy(&piece, sizeof piece), 1, 1});
}

struct storage storage_optimised_out(struct pool *pool) {
    return storage_of_pieces(pool, (struct pieces){0});
}

struct storage storage_advance(struct pool *pool, struct storage storage, uint64_t bytes) {
    return (struct storage){term_operate_with(pool, OPERATION_ADD, storage.address, bytes), storage.pieces};
}

static const struct term *term_within(struct pool *pool, enum term_kind kind, struct format format,
                                      struct storage storage) {
    uint64_t weight = 0;
    VECTOR_EACH(piece, storage.pieces) {
        weight += piece->term->kind == TERM_CONSTANT ? 0 : piece->term->weight;
    }
    return term_make(pool, (struct term){.kind = kind,
                                         .format = format,
                                         .weight = (uint32_t)min_u64(weight, TERM_MOST_WEIGHT),
                                         .operands = {storage.address},
                                         .detail = storage.pieces});
}

const struct term *storage_pointer(struct pool *pool, struct storage storage) {
    return storage.pieces == NULL ? storage.address : term_within(pool, TERM_POINTER, FORMAT_WORD, storage);
}

struct storage storage_at(struct pool *pool, const struct term *pointer) {
    if (pointer->kind == TERM_POINTER) {
        return (struct storage){pointer->operands[0], pointer->detail};
    }
    return (struct storage){term_convert(pool, FORMAT_WORD, pointer), NULL};
}

/* Bits beyond those that were asked for may hold anything. */
static const struct term *join_pieces(struct pool *pool, const struct pieces *pieces, uint64_t first_bit,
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
        const struct term *part = term_reinterpret(pool, format, piece->term);
        part = term_operate_with(pool, OPERATION_SHIFT_RIGHT, part, skipped);
        if (joined != NULL) {
            const struct term *mask = term_constant(pool, format, ((number_bits)1 << done) - 1);
            part = term_operate(pool, OPERATION_OR, term_operate_with(pool, OPERATION_SHIFT_LEFT, part, done),
                                term_operate(pool, OPERATION_AND, mask, joined));
        }
        joined = part;
        done += piece->bits - (unsigned)skipped;
    }
    return joined != NULL && done >= bits ? joined : term_problem(pool, PROBLEM_OPTIMISED_OUT);
}

static bool is_fixed_in_pieces(struct storage storage) {
    return storage.pieces != NULL && storage.address->kind == TERM_CONSTANT &&
           storage.address->number < UINT32_MAX;
}

const struct term *storage_load(struct pool *pool, struct storage storage, struct format format) {
    if (storage.pieces == NULL) {
        return term_load(pool, format, storage.address);
    }
    if (!is_fixed_in_pieces(storage)) {
        return term_within(pool, TERM_GATHER, format, storage);
    }
    uint64_t first_bit = (uint64_t)storage.address->number * 8;
    return term_reinterpret(pool, format, join_pieces(pool, storage.pieces, first_bit, format.bytes * 8U));
}

const struct term *storage_load_bits(struct pool *pool, struct storage storage, struct format format,
                                     unsigned first_bit, unsigned bits) {
    const struct term *field;
    if (is_fixed_in_pieces(storage)) {
        field = join_pieces(pool, storage.pieces, (uint64_t)storage.address->number * 8 + first_bit, bits);
    } else {
        struct format covering = {NUMBER_UNSIGNED, (uint8_t)((first_bit + bits + 7) / 8)};
        field =
            term_operate_with(pool, OPERATION_SHIFT_RIGHT, storage_load(pool, storage, covering), first_bit);
    }
    field = term_reinterpret(pool, format.kind == NUMBER_SIGNED ? FORMAT_LONG : FORMAT_WORD, field);
    field = term_operate_with(pool, OPERATION_SHIFT_LEFT, field, 64 - bits);
    return term_reinterpret(pool, format, term_operate_with(pool, OPERATION_SHIFT_RIGHT, field, 64 - bits));
}
