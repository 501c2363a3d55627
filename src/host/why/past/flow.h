/* Where one instruction got the bytes that it wrote. */
#pragma once

#include "host/why/past/past.h"

enum flow_kind {
    FLOW_COPY,     /* from its one source, perhaps extended */
    FLOW_CONSTANT, /* or the address of a global; it has no source */
    FLOW_STACK,    /* an address on the stack, to which any source is added */
    FLOW_SUM,      /* of its sources and a constant; or a pointer that is aligned or tagged */
    FLOW_CHOICE,   /* a conditional move: the old value, the new one, and the flags */
    FLOW_COMPUTED,
    FLOW_BLURRED, /* computed so that some bytes of a source may not matter, as with masks and vectors */
};

#define MOST_SOURCES 4

struct flow {
    enum flow_kind kind;
    uint64_t constant; /* for FLOW_STACK, what is added to `stack_register` */
    uint8_t stack_register;
    bool is_relative; /* the constant is an address, relative to the instruction */
    unsigned count;
    struct spot sources[MOST_SOURCES];
    int factors[MOST_SOURCES]; /* in a sum */
};

/* `wanted` is some of what the instruction at that instant wrote. */
struct flow flow_of(struct past *past, instant at, struct spot wanted);

/* How it made the address of one of its operands. */
struct flow flow_of_address(struct past *past, instant at, const struct operand *operand);

/* All of an operand that it reads. */
struct spot flow_operand(const struct past *past, instant at, const struct operand *operand);

/* The last instant before `at` that wrote any of a spot, which is narrowed to what that wrote. */
instant flow_last_write(struct past *past, instant at, struct spot *spot);
