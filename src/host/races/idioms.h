/* What the machine code after an access says about it. */
#pragma once

#include "host/base/whole_file.h"

#include <stdbool.h>

struct idiom {
    bool is_move;         /* an atomic load or store could be this instruction */
    bool is_masked;       /* it touches only some of its operand, by a mask in a register */
    bool is_speculated;   /* a load that feeds only a conditional move, so the source may never have made it
                           */
    bool is_polled;       /* a load that decides a branch, with no store between */
    bool begins_exchange; /* a load that a `lock cmpxchg` follows */
    uint8_t base;         /* the register of its address, or NO_REGISTER */
    uint8_t used_bytes;   /* of a load that is then cut down by a constant; 0 for all */
};

struct idiom idiom_at(uint64_t pc, struct file_view code);
