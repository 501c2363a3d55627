#include "host/values/numbers.h"

#include <string.h>

#include "core/base/xstate.h"

union real {
    number_bits bits;
    float single;
    double twice;
    long double extended;
};

long double number_to_real(number_bits bits, struct format format) {
    if (format.kind != NUMBER_FLOAT) {
        return format.kind == NUMBER_SIGNED ? (long double)(__int128)bits : (long double)bits;
    }
    union real real = {bits};
    return format.bytes == 4 ? real.single : format.bytes == 8 ? real.twice : real.extended;
}

number_bits number_from_real(long double real, struct format format) {
    if (format.kind != NUMBER_FLOAT) {
        bool fits = real > -0x1p127L && real < 0x1p127L;
        return fits ? number_fit((number_bits)(__int128)real, format) : 0;
    }
    union real result = {0};
    if (format.bytes == 4) {
        result.single = (float)real;
    } else if (format.bytes == 8) {
        result.twice = (double)real;
    } else {
        memcpy(&result, &real, X87_REGISTER_BYTES);
    }
    return result.bits;
}

number_bits number_convert(number_bits bits, struct format from, struct format to) {
    if (from.kind != NUMBER_FLOAT && to.kind != NUMBER_FLOAT) {
        return number_fit(bits, to);
    }
    return number_from_real(number_to_real(bits, from), to);
}

#define CALCULATE(operation, a, b)                                                                           \
    ((operation) == OPERATION_ADD        ? (a) + (b)                                                         \
     : (operation) == OPERATION_SUBTRACT ? (a) - (b)                                                         \
     : (operation) == OPERATION_MULTIPLY ? (a) * (b)                                                         \
                                         : (a) / (b))

static number_bits operate_on_reals(enum operation operation, struct format format, long double a,
                                    long double b) {
    if (operation >= OPERATION_EQUAL) {
        return operation == OPERATION_EQUAL ? a == b : operation == OPERATION_LESS ? a < b : a <= b;
    }
    /* A double that was worked out as a long double would be rounded twice. */
    if (format.bytes == sizeof(double)) {
        return number_from_real(CALCULATE(operation, (double)a, (double)b), format);
    }
    return number_from_real(CALCULATE(operation, a, b), format);
}

static number_bits divide(bool wants_remainder, bool is_signed, number_bits a, number_bits b) {
    if (b == 0) {
        return 0;
    }
    if (!is_signed) {
        return wants_remainder ? a % b : a / b;
    }
    if ((__int128)b == -1) { /* the lowest number would overflow */
        return wants_remainder ? 0 : -a;
    }
    return (number_bits)(wants_remainder ? (__int128)a % (__int128)b : (__int128)a / (__int128)b);
}

static number_bits operate_on_integers(enum operation operation, bool is_signed, number_bits a,
                                       number_bits b) {
    switch (operation) {
    case OPERATION_ADD:
        return a + b;
    case OPERATION_SUBTRACT:
        return a - b;
    case OPERATION_MULTIPLY:
        return a * b;
    case OPERATION_SHIFT_LEFT:
        return b < NUMBER_BITS ? a << b : 0;
    case OPERATION_SHIFT_RIGHT:
        if (is_signed) {
            return (number_bits)((__int128)a >> (b < NUMBER_BITS ? b : NUMBER_BITS - 1));
        }
        return b < NUMBER_BITS ? a >> b : 0;
    case OPERATION_AND:
        return a & b;
    case OPERATION_OR:
        return a | b;
    case OPERATION_XOR:
        return a ^ b;
    case OPERATION_EQUAL:
        return a == b;
    case OPERATION_LESS:
        return is_signed ? (__int128)a < (__int128)b : a < b;
    case OPERATION_LESS_OR_EQUAL:
        return is_signed ? (__int128)a <= (__int128)b : a <= b;
    default:
        return divide(operation == OPERATION_REMAINDER, is_signed, a, b);
    }
}

bool number_operate(enum operation operation, struct format format, number_bits *a, number_bits b) {
    if (format.kind == NUMBER_FLOAT) {
        *a = operate_on_reals(operation, format, number_to_real(*a, format), number_to_real(b, format));
        return true;
    }
    *a = number_fit(operate_on_integers(operation, format.kind == NUMBER_SIGNED, *a, b), format);
    return b != 0 || (operation != OPERATION_DIVIDE && operation != OPERATION_REMAINDER);
}
