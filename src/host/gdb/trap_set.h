/* The breakpoints, watchpoints and signals that a client has asked to stop for. */
#pragma once

#include "host/gdb/packet.h"
#include "host/timeline/timeline.h"

/* All zeros is an empty set that stops for every signal. */
struct trap_set {
    VECTOR(struct breakpoint) breakpoints;
    VECTOR(bool)
    are_hardware; /* for each breakpoint: what the client calls it, which makes no other difference */
    VECTOR(struct watchpoint) watchpoints;
    uint64_t passed_signals;
};

/* Applies what follows a Z or a z. Returns false if the packet is malformed or of an unknown type. */
bool trap_set_edit(struct trap_set *set, bool is_insertion, struct cursor *packet);

/* Applies what follows "QPassSignals:". */
void trap_set_pass_signals(struct trap_set *set, struct cursor *packet);

/* Removes the breakpoints and watchpoints, and frees their memory. */
void trap_set_clear(struct trap_set *set);

/* It lasts until the set changes. */
struct traps trap_set_view(const struct trap_set *set);

/* The stop reason for a breakpoint at `address`, "swbreak" or "hwbreak", or NULL if there is none. */
const char *trap_set_breakpoint_at(const struct trap_set *set, uint64_t address);
bool trap_set_watches(const struct trap_set *set, uint64_t address);

/* The protocol has its own numbers for signals. */
unsigned gdb_signal_number(int number);
