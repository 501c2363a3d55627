/* The machine's arithmetic. A number of any format is held in 128 bits: an integer extended by its sign or by
 * zeros, and a floating-point number as its bytes. */
#pragma once

#include "core/base/bytes.h"

typedef unsigned __int128 number_bits;
#define NUMBER_BITS 128

enum number_kind { NUMBER_UNSIGNED, NUMBER_SIGNED, NUMBER_FLOAT };

/* An integer has 1 to 16 bytes. A floating-point number is a float, a double or a long double. */
struct format {
    uint8_t kind;
    uint8_t bytes;
};

#define FORMAT_BYTE ((struct format){NUMBER_UNSIGNED, 1})
#define FORMAT_INT ((struct format){NUMBER_SIGNED, 4})
#define FORMAT_LONG ((struct format){NUMBER_SIGNED, 8})
#define FORMAT_WORD ((struct format){NUMBER_UNSIGNED, 8})
#define FORMAT_WIDEST ((struct format){NUMBER_UNSIGNED, 16})

enum operation {
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_MULTIPLY,
    OPERATION_DIVIDE,
    /* These are only for integers. */
    OPERATION_REMAINDER,
    OPERATION_SHIFT_LEFT,
    OPERATION_SHIFT_RIGHT,
    OPERATION_AND,
    OPERATION_OR,
    OPERATION_XOR,
    /* These give an int. */
    OPERATION_EQUAL,
    OPERATION_LESS,
    OPERATION_LESS_OR_EQUAL,
};

static inline bool operation_is_for_integers(enum operation operation) {
    return operation >= OPERATION_REMAINDER && operation < OPERATION_EQUAL;
}

static inline bool format_equals(struct format a, struct format b) {
    return a.kind == b.kind && a.bytes == b.bytes;
}

/* Keeps the low `count` bits, which are 1 to 128. */
static inline number_bits number_extend(number_bits bits, unsigned count, bool is_signed) {
    unsigned spare = (NUMBER_BITS - count) % NUMBER_BITS;
    return is_signed ? (number_bits)((__int128)(bits << spare) >> spare) : bits << spare >> spare;
}

static inline number_bits number_fit(number_bits bits, struct format format) {
    return number_extend(bits, format.bytes * 8U, format.kind == NUMBER_SIGNED);
}

long double number_to_real(number_bits bits, struct format format);
number_bits number_from_real(long double real, struct format format);

/* As a cast does. */
number_bits number_convert(number_bits bits, struct format from, struct format to);

/* Leaves the result in *a. Returns false for an integer's division by zero. */
bool number_operate(enum operation operation, struct format format, number_bits *a, number_bits b);
