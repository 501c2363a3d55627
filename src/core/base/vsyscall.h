/* The page through which old programs call gettimeofday, time and getcpu. It holds no code that can be read
 * or run: the kernel emulates a call to one of its entries, and the return. */
#pragma once

#include "core/base/bytes.h"

#define VSYSCALL_START 0xffffffffff600000UL
#define VSYSCALL_ENTRY_BYTES 0x400UL
#define VSYSCALL_ENTRY_COUNT 3

static inline bool vsyscall_is_entry(uint64_t address) {
    return address - VSYSCALL_START < VSYSCALL_ENTRY_COUNT * VSYSCALL_ENTRY_BYTES &&
           address % VSYSCALL_ENTRY_BYTES == 0;
}
