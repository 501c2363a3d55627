/* What the program calls the things that an instruction touches. Names are the caller's to free. */
#pragma once

#include "host/why/past/activations.h"

/* Such as `conn->peer`, for bytes that an instant wrote or else read; NULL if they have none. */
char *name_of_memory(struct past *past, instant at, bool is_write, struct spot bytes);

/* For the value that a register has just before an instant; or NULL. */
char *name_of_register(struct past *past, instant at, uint8_t holder);

/* For the register that an instant has just written; or NULL. */
char *name_of_result(struct past *past, instant at, uint8_t holder);

struct stack_variable {
    const char *name;
    struct spot bytes;
    bool may_overflow; /* it is an array, or a structure of a language that checks no bounds */
};

/* The largest variable round an address in an activation's frame, as that stood at a place. */
bool stack_variable_at(struct past *past, const struct activation *owner, struct code_place place,
                       uint64_t address, struct stack_variable *variable);

/* The innermost place there that is the program's own, or NULL. */
const struct place *own_place(struct code_place at);

/* An instant itself if it has such a place, or else the call that led to it from one; or NEVER. */
instant own_instant(struct past *past, instant at);

/* The place of that instant, which is known even if the call was not kept; or NULL. */
const struct place *own_place_at(struct past *past, instant at);
