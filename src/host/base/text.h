/* Names and arguments come from traces and file systems, and may hold any bytes. What is shown of them must
 * not break a line or drive the terminal. Text is taken to be UTF-8. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* The length of the character that begins `size` bytes, or 0 if they begin with no valid one. */
size_t text_character_bytes(const char *bytes, size_t size);

/* Whether a valid character is one of the C0 or C1 controls, or DEL. */
bool text_is_control(const char *character);

/* Replaces each byte of a control or of an invalid character with `?`, and returns `text`. */
char *text_make_printable(char *text);

/* Writes up to 20 digits and no NUL, and returns their end. It is for rows, where printf would be most of the
 * cost. */
char *text_put_decimal(char *text, uint64_t number);
