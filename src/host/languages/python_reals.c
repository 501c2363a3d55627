#include "host/languages/python_reals.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL_BYTES 32

/* The fewest digits that read back as the same number, in the form of %e. Returns how many there are. Any
 * DBL_DIG digits come back from a normal number as they were, so fewer need not be tried. */
static int shortest_digits(double real, char digits[REAL_BYTES]) {
    int count = isnormal(real) ? DBL_DIG : 1;
    for (;; count++) {
        snprintf(digits, REAL_BYTES, "%.*e", count - 1, real);
        if (count == DBL_DECIMAL_DIG || strtod(digits, NULL) == real) {
            break;
        }
    }
    const char *exponent = strchr(digits, 'e');
    char *end = digits + (exponent - digits);
    for (; count > 1 && end[-1] == '0'; count--) {
        end--;
    }
    memmove(end - (end[-1] == '.'), exponent, strlen(exponent) + 1);
    return count;
}

void python_put_real(struct byte_buffer *text, double real, bool needs_point) {
    char digits[REAL_BYTES];
    if (!isfinite(real)) {
        byte_buffer_append_text(text, isnan(real) ? "nan" : real < 0 ? "-inf" : "inf");
        return;
    }
    const int count = shortest_digits(real, digits);
    const int exponent = (int)strtol(strchr(digits, 'e') + 1, NULL, 10);
    if (exponent < -4 || exponent >= 16) {
        byte_buffer_append_text(text, digits);
        return;
    }
    const char *first = digits + (*digits == '-');
    byte_buffer_append(text, digits, (size_t)(first - digits));
    for (int place = exponent < 0 ? exponent : 0; place < count || place <= exponent + needs_point; place++) {
        byte_buffer_append_text(text, place == exponent + 1 ? "." : "");
        VECTOR_PUSH(text, (uint8_t)(place < 0 || place >= count ? '0' : first[place + (place > 0)]));
    }
}
