/* A term is a tree that computes one number from a frame. Both the user's expressions and the locations in
 * debug information become terms, so there is one thing to evaluate and one thing to compile. What is
 * constant is folded as it is built. Building never fails: a term that cannot be had is a TERM_PROBLEM. */
#pragma once

#include "host/values/arena.h"
#include "host/values/numbers.h"

/* Of the nodes in a term, counting shared ones each time. It bounds the time and depth of any walk. */
#define TERM_MOST_WEIGHT 4096

enum problem {
    PROBLEM_NONE,
    PROBLEM_OPTIMISED_OUT,
    PROBLEM_SYNTHETIC_POINTER,
    PROBLEM_MEMORY,
    PROBLEM_DIVISION,
    PROBLEM_TOO_COMPLEX,
    PROBLEM_DAMAGED,
    PROBLEM_NO_THREAD_STORAGE,
    PROBLEM_OTHER_VARIANT,
};

enum term_kind {
    TERM_CONSTANT,
    TERM_PROBLEM,      /* `number` says which */
    TERM_REGISTER,     /* `number` is its register_index */
    TERM_VECTOR,       /* `number` is its offset in an xstate */
    TERM_CFA,          /* the frame's, or else the operand */
    TERM_ENTRY_VALUE,  /* what the caller passed; `detail` is a struct passed_value */
    TERM_THREAD_BLOCK, /* a library's thread-local variables; `detail` is a struct thread_block */
    TERM_LOAD,         /* from the operand's address */
    TERM_GATHER,       /* from the operand's offset within `detail`, which is a struct pieces */
    TERM_POINTER,      /* a pointer to such an offset, which can be followed but has no value */
    TERM_SAME_TEXT,    /* whether two addresses have equal strings */
    TERM_CHOICE,       /* the second operand if the first is not zero, or else the third */
    TERM_CONVERT,
    TERM_REINTERPRET,
    TERM_OPERATION, /* `number` says which */
};

struct term {
    enum term_kind kind;
    struct format format;
    uint32_t weight;
    const struct term *operands[3];
    const void *detail;
    number_bits number;
};

/* Some bits of an object that is not simply in memory: the lowest of a term's. */
struct piece {
    uint64_t first_bit;
    unsigned bits;
    const struct term *term;
};

/* In order. Whatever they do not cover has been optimised out. */
struct pieces {
    struct piece *items;
    size_t count;
    size_t capacity;
};

/* Where an object is: at an address, or if there are pieces, at an offset within those. */
struct storage {
    const struct term *address;
    const struct pieces *pieces;
};

const struct term *term_make(struct arena *arena, struct term term);
const struct term *term_constant(struct arena *arena, struct format format, number_bits bits);
const struct term *term_word(struct arena *arena, uint64_t word);
const struct term *term_problem(struct arena *arena, enum problem problem);
const struct term *term_register(struct arena *arena, unsigned index);
const struct term *term_vector(struct arena *arena, unsigned xstate_offset);
const struct term *term_load(struct arena *arena, struct format format, const struct term *address);
const struct term *term_convert(struct arena *arena, struct format format, const struct term *term);
const struct term *term_reinterpret(struct arena *arena, struct format format, const struct term *term);

/* The same number, which cannot be mistaken for the register or memory that it came from. */
const struct term *term_copy_of(struct arena *arena, const struct term *term);

/* In the format of `a`, to which `b` is converted unless it is the count of a shift. */
const struct term *term_operate(struct arena *arena, enum operation operation, const struct term *a,
                                const struct term *b);
const struct term *term_operate_with(struct arena *arena, enum operation operation, const struct term *a,
                                     uint64_t b);
const struct term *term_is_zero(struct arena *arena, const struct term *term);
const struct term *term_negate(struct arena *arena, const struct term *term);
const struct term *term_choose(struct arena *arena, const struct term *condition, const struct term *then,
                               const struct term *otherwise);

/* Adds as many pieces as it takes to hold the bytes. */
void pieces_add_bytes(struct arena *arena, struct pieces *pieces, uint64_t first_bit, const uint8_t *bytes,
                      size_t size);

/* The arena takes over the array. */
struct storage storage_of_pieces(struct arena *arena, struct pieces pieces);
struct storage storage_of_term(struct arena *arena, const struct term *term);
struct storage storage_optimised_out(struct arena *arena);
struct storage storage_advance(struct arena *arena, struct storage storage, uint64_t bytes);

/* Each undoes the other. */
const struct term *storage_pointer(struct arena *arena, struct storage storage);
struct storage storage_at(struct arena *arena, const struct term *pointer);

const struct term *storage_load(struct arena *arena, struct storage storage, struct format format);

/* A bit-field, which begins within the first byte and has 1 to 64 bits. */
const struct term *storage_load_bits(struct arena *arena, struct storage storage, struct format format,
                                     unsigned first_bit, unsigned bits);
