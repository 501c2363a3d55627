/* The breakpoints, watchpoints and signals that a movement is to stop for. A front end keeps a set, and may
 * keep several. A set grows as needed, but a movement fails if it holds more than the replay has room for. */
#pragma once

#include "host/timeline/timeline.h"

/* All zeros is an empty set that stops for every signal. */
struct trap_set {
    VECTOR(struct breakpoint) breakpoints;
    VECTOR(uint32_t) tags; /* one for each breakpoint */
    VECTOR(struct watchpoint) watchpoints;
    const struct catches *catches; /* the front end's own, or NULL */
    uint64_t passed_signals;       /* SIGNAL_BITs that do not stop it */
};

/* `tag` is the caller's own, and tells apart the breakpoints at one address. One with the same address and
 * tag is replaced. The conditions are copied. */
void trap_set_add_breakpoint(struct trap_set *set, struct breakpoint breakpoint, uint32_t tag);
void trap_set_remove_breakpoint(struct trap_set *set, uint64_t address, uint32_t tag);

/* Its bytes must not be none, or wrap round the address space. Adding one twice makes one. */
void trap_set_add_watchpoint(struct trap_set *set, struct watchpoint watchpoint);
void trap_set_remove_watchpoint(struct trap_set *set, struct watchpoint watchpoint);

/* Removes the breakpoints and watchpoints, and frees their memory. */
void trap_set_clear(struct trap_set *set);

/* The tag of a breakpoint at `address`, or NULL if there is none. */
const uint32_t *trap_set_tag_at(const struct trap_set *set, uint64_t address);
bool trap_set_watches(const struct trap_set *set, uint64_t address);

/* In the timeline's form. It lasts until the set changes. */
struct traps trap_set_view(const struct trap_set *set);
