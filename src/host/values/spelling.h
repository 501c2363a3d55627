/* Appends numbers, characters and strings to a text, as gdb spells them. */
#pragma once

#include "host/values/types.h"

/* gdb's `print elements` and `print repeats`. */
#define SPELL_MOST_ELEMENTS 200
#define SPELL_MOST_REPEATS 10

static inline void spell_bytes(struct byte_buffer *text, const void *bytes, size_t size) {
    if (text->capacity - text->count <= size) {
        VECTOR_RESERVE(text, text->count + size + 1);
    }
    memcpy(text->items + text->count, bytes, size);
    text->count += size;
}

static inline void spell_word(struct byte_buffer *text, const char *word) {
    spell_bytes(text, word, strlen(word));
}

/* For a name from the program, which may hold any bytes. */
void spell_name(struct byte_buffer *text, const char *name);
void spell_decimal(struct byte_buffer *text, number_bits bits, bool is_signed);
void spell_hexadecimal(struct byte_buffer *text, number_bits bits);
void spell_repeats(struct byte_buffer *text, uint64_t count);
void spell_quad(struct byte_buffer *text, number_bits bits);

/* For an integer, a character, a truth, an enum or a floating-point number. */
void spell_number(struct byte_buffer *text, const struct type *type, number_bits bits);

/* `is_cut` says that the string goes on past these characters. */
void spell_string(struct byte_buffer *text, const struct type *character, const uint8_t *bytes, size_t count,
                  bool is_cut);
