/* The names of flags and of other numbers that syscalls take. */
#pragma once

#include "host/ask/syscalls/signatures.h"
#include "host/base/heap.h"

/* libc hides it. */
#define SA_RESTORER 0x04000000

/* For a kind from FIRST_NAMED on. Bits that have no name follow as a number. */
void constants_spell(struct byte_buffer *text, enum argument_kind kind, uint64_t value);
