/* The breakpoints of one run. Each is a probe in the translated code, whose conditions the stub evaluates, so
 * that a visit of no interest costs no round trip. */
#pragma once

#include "host/replay/engine/replica.h"
#include "host/replay/observe/traps.h"

/* Begin with the first two members set, and zeros. */
struct breakpoints {
    const struct breakpoint *items;
    size_t count;
    VECTOR(struct probe) probes;
};

/* Puts them in the channel. The caller frees them, even after a failure. */
bool breakpoints_place(struct breakpoints *breakpoints, struct replay_channel *channel);
void breakpoints_free(struct breakpoints *breakpoints);

/* For a thread at an instruction that the code cache does not run, and where no probe is therefore met. */
bool breakpoints_are_hit(const struct breakpoints *breakpoints, struct replica *replica,
                         const struct task *task);
