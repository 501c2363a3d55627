#include "host/ask/syscalls/literals.h"

#include "host/base/names.h"

#include <signal.h>
#include <string.h>

#define LONGEST_NUMBER 24
#define FIRST_REAL_TIME_SIGNAL 32

void literal_unsigned(struct byte_buffer *text, uint64_t number) {
    char *start = (char *)VECTOR_RESERVE(text, text->count + LONGEST_NUMBER);
    text->count = (size_t)(text_put_decimal(start + text->count, number) - start);
}

void literal_signed(struct byte_buffer *text, int64_t number) {
    if (number < 0) {
        VECTOR_PUSH(text, '-');
    }
    literal_unsigned(text, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void literal_hex(struct byte_buffer *text, uint64_t number) {
    char digits[LONGEST_NUMBER];
    char *first = digits + sizeof digits;
    for (uint64_t rest = number; rest != 0; rest /= 16) {
        *--first = "0123456789abcdef"[rest % 16];
    }
    if (number != 0) {
        *--first = 'x';
    }
    *--first = '0';
    byte_buffer_append(text, first, (size_t)(digits + sizeof digits - first));
}

void literal_octal(struct byte_buffer *text, uint64_t number) {
    byte_buffer_format(text, "%#03lo", number);
}

void literal_address(struct byte_buffer *text, uint64_t address) {
    address == 0 ? byte_buffer_append_text(text, "NULL") : literal_hex(text, address);
}

void literal_signal(struct byte_buffer *text, int number) {
    if (number <= 0 || number >= NSIG) {
        literal_signed(text, number);
    } else if (number > FIRST_REAL_TIME_SIGNAL) {
        byte_buffer_format(text, "SIGRT_%d", number - FIRST_REAL_TIME_SIGNAL);
    } else if (number == FIRST_REAL_TIME_SIGNAL) {
        byte_buffer_append_text(text, "SIGRTMIN");
    } else {
        byte_buffer_append_text(text, number == SIGIO ? "SIGIO" : signal_name(number));
    }
}

/* An octal escape is as short as the next character allows. */
static uint8_t *put_escape(uint8_t *end, uint8_t byte, bool is_before_digit) {
    *end++ = '\\';
    if (byte >= '\t' && byte <= '\r') {
        *end++ = (uint8_t) "tnvfr"[byte - '\t'];
        return end;
    }
    for (int shift = 6; shift >= 0; shift -= 3) {
        if (is_before_digit || shift == 0 || byte >> shift != 0) {
            *end++ = (uint8_t)('0' + (byte >> shift) % 8);
        }
    }
    return end;
}

void literal_string(struct byte_buffer *text, const void *bytes, size_t size, bool is_cut) {
    uint8_t *end = VECTOR_RESERVE(text, text->count + 4 * size + 2) + text->count;
    const uint8_t *last = (const uint8_t *)bytes + size;
    *end++ = '"';
    for (const uint8_t *at = bytes; at < last; at++) {
        if (*at < ' ' || *at > '~') {
            end = put_escape(end, *at, at + 1 < last && at[1] >= '0' && at[1] <= '7');
            continue;
        }
        if (*at == '"' || *at == '\\') {
            *end++ = '\\';
        }
        *end++ = *at;
    }
    *end++ = '"';
    text->count = (size_t)(end - text->items);
    if (is_cut) {
        byte_buffer_append_text(text, "...");
    }
}
