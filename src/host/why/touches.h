/* The memory that a thread's next instruction will touch. */
#pragma once

#include "core/base/registers.h"
#include "host/symbols/program.h"

struct touch {
    uint64_t address; /* 0 if it touches none, but for pushes and pops */
    uint8_t size;
    bool reads;
    bool writes;
    bool is_syscall;
    bool is_branch;
};

/* Of an instruction with two operands in memory, the one that is written. */
struct touch touch_of(const struct program *program, const struct registers *registers);
