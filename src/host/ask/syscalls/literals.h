/* Appends numbers and strings as strace spells them. All that comes out is printable ASCII. */
#pragma once

#include "host/base/heap.h"

void literal_signed(struct byte_buffer *text, int64_t number);
void literal_unsigned(struct byte_buffer *text, uint64_t number);
void literal_hex(struct byte_buffer *text, uint64_t number);
void literal_octal(struct byte_buffer *text, uint64_t number);
void literal_address(struct byte_buffer *text, uint64_t address);
void literal_signal(struct byte_buffer *text, int number);

/* With `is_cut`, three dots follow the closing quote. */
void literal_string(struct byte_buffer *text, const void *bytes, size_t size, bool is_cut);
