/* Spells the strings, buffers and vectors that arguments point to. Each function appends nothing, and returns
 * false, if the memory is not there. */
#pragma once

#include "host/ask/syscalls/call.h"

#define SHOWN_BYTES 32

typedef bool argument_speller(struct byte_buffer *text, const struct call *call, size_t index);

argument_speller spell_text, spell_whole_text, spell_bytes, spell_result_bytes, spell_iovecs, spell_message,
    spell_strings, spell_environment, spell_socket_address;
