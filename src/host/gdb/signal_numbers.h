/* gdb's protocol has its own numbers for signals. */
#pragma once

#include <stdint.h>

unsigned gdb_signal_number(int number);

/* The SIGNAL_BITs of the kernel's signals that have this number in the protocol. */
uint64_t gdb_signal_bits(uint64_t gdb_number);
