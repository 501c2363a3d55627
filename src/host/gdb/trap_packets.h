/* Reads the packets by which a client sets breakpoints and watchpoints, and passes signals. */
#pragma once

#include "host/gdb/packet.h"
#include "host/session/trap_set.h"

/* Applies what follows a Z or a z. Returns false if the packet is malformed or of an unknown type. */
bool trap_packets_edit(struct trap_set *set, bool is_insertion, struct cursor *packet);

/* Applies what follows "QPassSignals:". */
void trap_packets_pass_signals(struct trap_set *set, struct cursor *packet);

/* Applies what follows "QCatchSyscalls:". */
void trap_packets_catch_syscalls(struct catches *catches, struct cursor *packet);

/* The stop reason for a breakpoint at `address`, "swbreak" or "hwbreak", or NULL if there is none. The two
 * differ only in name. */
const char *trap_packets_break_reason(const struct trap_set *set, uint64_t address);
