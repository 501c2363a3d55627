#include "host/values/spelling.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "host/base/text.h"

#define LONGEST_NUMBER 64

/* One character of a string, which in UTF-8 may take several elements. */
struct character {
    const uint8_t *bytes;
    size_t size;
    size_t width; /* of an element */
};

void spell_decimal(struct byte_buffer *text, number_bits bits, bool is_signed) {
    char digits[LONGEST_NUMBER];
    char *at = digits + sizeof digits;
    bool is_negative = is_signed && (__int128)bits < 0;
    for (bits = is_negative ? -bits : bits; bits > UINT64_MAX; bits /= 10) {
        *--at = (char)('0' + bits % 10);
    }
    uint64_t rest = (uint64_t)bits;
    do {
        *--at = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest != 0);
    if (is_negative) {
        *--at = '-';
    }
    spell_bytes(text, at, (size_t)(digits + sizeof digits - at));
}

void spell_hexadecimal(struct byte_buffer *text, number_bits bits) {
    char digits[LONGEST_NUMBER];
    char *at = digits + sizeof digits;
    do {
        *--at = "0123456789abcdef"[bits & 15];
        bits >>= 4;
    } while (bits != 0);
    *--at = 'x';
    *--at = '0';
    spell_bytes(text, at, (size_t)(digits + sizeof digits - at));
}

void spell_repeats(struct byte_buffer *text, uint64_t count) {
    spell_word(text, " <repeats ");
    spell_decimal(text, count, false);
    spell_word(text, " times>");
}

static struct character character_at(const uint8_t *bytes, size_t size, size_t width) {
    size_t length = width > 1 || bytes[0] < 0x80 ? width : text_character_bytes((const char *)bytes, size);
    return (struct character){bytes, max_u64(length, 1), width};
}

static void spell_octal(struct byte_buffer *text, unsigned byte) {
    char escape[] = {'\\', (char)('0' + (byte >> 6)), (char)('0' + (byte >> 3 & 7)),
                     (char)('0' + (byte & 7))};
    spell_bytes(text, escape, sizeof escape);
}

/* Beyond ASCII. */
static void spell_wide(struct byte_buffer *text, uint32_t code) {
    size_t length = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    char encoded[LONGEST_NUMBER] = {(char)(0xf00U >> length | code >> 6 * (length - 1))};
    for (size_t index = 1; index < length; index++) {
        encoded[index] = (char)(0x80 | (code >> 6 * (length - 1 - index) & 0x3f));
    }
    if (code >= 1U << 21 || text_character_bytes(encoded, length) != length || text_is_control(encoded)) {
        snprintf(encoded, sizeof encoded, code <= 0777 ? "\\%03o" : "\\x%x", code);
    }
    spell_word(text, encoded);
}

static void spell_character(struct byte_buffer *text, struct character character, char quote) {
    uint32_t code = 0;
    memcpy(&code, character.bytes, character.width);
    if (code >= ' ' && code < 0x7f) {
        char escaped[] = {'\\', (char)code};
        bool is_special = code == '\\' || code == (uint32_t)quote;
        spell_bytes(text, escaped + !is_special, 1 + (size_t)is_special);
    } else if (code >= '\a' && code <= '\r') {
        spell_bytes(text, (char[]){'\\', "abtnvfr"[code - '\a']}, 2);
    } else if (character.width > 1 && code >= 0x80) {
        spell_wide(text, code);
    } else if (character.size > character.width && !text_is_control((const char *)character.bytes)) {
        spell_bytes(text, character.bytes, character.size);
    } else {
        for (size_t index = 0; index < character.size; index += character.width) {
            spell_octal(text, character.bytes[index]);
        }
    }
}

void spell_name(struct byte_buffer *text, const char *name) {
    size_t start = text->count;
    spell_bytes(text, name, strlen(name) + 1);
    text_make_printable((char *)text->items + start);
    text->count--;
}

static void spell_quoted(struct byte_buffer *text, const char *prefix, struct character character) {
    spell_word(text, prefix);
    spell_word(text, "'");
    spell_character(text, character, '\'');
    spell_word(text, "'");
}

/* Whether it can be copied as it is, which most strings can. */
static bool is_plain(const uint8_t *bytes, size_t count) {
    size_t run = 0;
    for (size_t index = 0; index < count; index++) {
        run = index > 0 && bytes[index] == bytes[index - 1] ? run + 1 : 1;
        if (bytes[index] < ' ' || bytes[index] >= 0x7f || bytes[index] == '"' || bytes[index] == '\\' ||
            run > SPELL_MOST_REPEATS) {
            return false;
        }
    }
    return true;
}

/* Long runs of a character stand outside the quotes. Returns how many bytes it spelled. */
static size_t spell_segments(struct byte_buffer *text, const uint8_t *bytes, size_t size, size_t width) {
    bool is_in_quotes = false;
    size_t at = 0;
    for (size_t done = 0, run; at < size && done < SPELL_MOST_ELEMENTS; done += run) {
        struct character character = character_at(bytes + at, size - at, width);
        for (run = 1; (run + 1) * character.size <= size - at &&
                      memcmp(bytes + at, bytes + at + run * character.size, character.size) == 0;) {
            run++;
        }
        bool is_repeated = run > SPELL_MOST_REPEATS;
        if (is_repeated || !is_in_quotes) {
            spell_word(text, is_in_quotes ? "\", " : at > 0 ? ", " : "");
            spell_word(text, is_repeated ? "" : "\"");
        }
        is_in_quotes = !is_repeated;
        if (is_repeated) {
            spell_quoted(text, "", character);
            spell_repeats(text, run);
        }
        for (size_t index = 0; !is_repeated && index < run; index++) {
            spell_character(text, character, '"');
        }
        at += run * character.size;
    }
    spell_word(text, is_in_quotes ? "\"" : "");
    return at;
}

void spell_string(struct byte_buffer *text, const struct type *character, const uint8_t *bytes, size_t count,
                  bool is_cut) {
    size_t size = count * character->size;
    if (character->size > 1) {
        spell_word(text, character->prefix);
    }
    if (count == 0 || (character->size == 1 && count <= SPELL_MOST_ELEMENTS && is_plain(bytes, count))) {
        spell_word(text, "\"");
        spell_bytes(text, bytes, count);
        spell_word(text, "\"");
    } else {
        is_cut |= spell_segments(text, bytes, size, character->size) < size;
    }
    if (is_cut) {
        spell_word(text, "...");
    }
}

static void spell_enum(struct byte_buffer *text, const struct type *type, number_bits bits) {
    VECTOR_EACH(enumerator, &type->members) {
        if (enumerator->value == bits) {
            spell_name(text, enumerator->name);
            return;
        }
    }
    if (!type->is_flags || bits == 0 || (__int128)bits < 0) {
        spell_decimal(text, bits, type->format.kind == NUMBER_SIGNED);
        return;
    }
    const char *separator = "(";
    VECTOR_EACH(enumerator, &type->members) {
        if ((bits & enumerator->value) != 0) {
            spell_word(text, separator);
            spell_name(text, enumerator->name);
            bits &= ~enumerator->value;
            separator = " | ";
        }
    }
    if (bits != 0) {
        spell_word(text, separator);
        spell_word(text, "unknown: ");
        spell_hexadecimal(text, bits);
    }
    spell_word(text, ")");
}

static void spell_real(struct byte_buffer *text, struct format format, number_bits bits) {
    /* A long double spells out its leading bit, which must be set unless the exponent is zero. */
    if (format.bytes > sizeof(double) && (bits >> 63 & 1) == 0 && (bits >> 64 & 0x7fff) != 0) {
        spell_word(text, "<invalid float value>");
        return;
    }
    long double real = number_to_real(bits, format);
    if (isnan(real)) {
        unsigned fraction_bits = format.bytes == 4 ? 23 : format.bytes == 8 ? 52 : 64;
        spell_word(text, signbit(real) ? "-nan(" : "nan(");
        spell_hexadecimal(text, number_extend(bits, fraction_bits, false));
        spell_word(text, ")");
        return;
    }
    char digits[LONGEST_NUMBER];
    if (format.bytes > sizeof(double)) {
        snprintf(digits, sizeof digits, "%.21Lg", real);
    } else {
        snprintf(digits, sizeof digits, "%.*g", format.bytes == 4 ? 9 : 17, (double)real);
    }
    spell_word(text, digits);
}

void spell_number(struct byte_buffer *text, const struct type *type, number_bits bits) {
    if (type->kind == TYPE_ENUM) {
        spell_enum(text, type, bits);
    } else if (type->kind == TYPE_FLOAT) {
        spell_real(text, type->format, bits);
    } else if (type->kind == TYPE_BOOLEAN && bits <= 1) {
        spell_word(text, bits == 0 ? "false" : "true");
    } else {
        spell_decimal(text, bits, type->format.kind == NUMBER_SIGNED);
    }
    if (type->kind == TYPE_CHARACTER) {
        spell_word(text, " ");
        spell_quoted(text, type->prefix, (struct character){(const uint8_t *)&bits, type->size, type->size});
    }
}

void spell_quad(struct byte_buffer *text, number_bits bits) {
    char digits[LONGEST_NUMBER] = "";
#if __HAVE_FLOAT128 /* glibc offers it only to some compilers */
    _Float128 real;
    memcpy(&real, &bits, sizeof real);
    strfromf128(digits, sizeof digits, "%.36g", real);
#endif
    if (digits[0] == '\0') {
        spell_hexadecimal(text, bits);
    }
    spell_word(text, digits);
}
