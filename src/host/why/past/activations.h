/* The calls that were under way at an instant. They are known from the calls and returns themselves, so a
 * stack that has been overwritten does not hide them. */
#pragma once

#include "host/why/past/past.h"

struct activation {
    uint64_t slot; /* where its return address is */
    instant called;
    const struct activation *caller;
    uint32_t depth;
    uint32_t block; /* that ends with the call; UINT32_MAX for a signal handler */
};

/* An instruction of some activation. */
struct code_place {
    struct placed_module code;
    const struct machine_operation *operation; /* NULL if there is none */
};

/* The innermost, or NULL. It lasts as long as the past. */
const struct activation *activation_at(struct past *past, instant at);

/* For a stretch that has just been gathered: its thread's innermost at the end of it. */
const struct activation *activation_after(struct past *past, size_t stretch);

/* False once any thread has changed stacks, as coroutines do. Activations cannot be trusted after that. */
bool activations_are_sound(const struct past *past, instant at);

/* Whether one had yet to return at an instant, which may be another thread's. */
bool activation_is_live(struct past *past, const struct activation *activation, instant at);

/* The one whose frame held an address at an instant of its thread, or NULL. *place is where it then stood. */
const struct activation *activation_holding(struct past *past, instant at, uint64_t address,
                                            struct code_place *place);

/* The call that began it. */
struct code_place activation_call(struct past *past, const struct activation *activation);

/* The pc of the call that began the innermost at an instant, or 0. */
uint64_t activation_caller_pc(struct past *past, instant at);

/* The jump by which the function that ran at `inside` was reached from another in the same activation, as a
 * tail call is made; or NEVER. Only one that came shortly before is found. */
instant activation_tail_call(struct past *past, const struct activation *activation, instant inside);

/* For an event, the instruction before it. */
struct code_place code_place_at(struct past *past, instant at);

/* The value of rsp or rbp there, if the unwind tables tie it to the activation's frame; or else 0. */
uint64_t activation_register(const struct activation *activation, struct code_place place, uint8_t holder);

/* Replaces `frames` with the stack at an instant, which has no registers. */
void activations_frames(struct past *past, instant at, size_t most, struct frames *frames);
