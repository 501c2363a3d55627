/* Decides whether a thread that has come to a breakpoint stops there: tests its condition, counts the hit,
 * and prints the message of a log point. */
#pragma once

#include "host/dap/adapter.h"

/* Notes a failure unless it is a number, after any of `==`, `>`, `>=`, `<`, `<=` or `%`. */
bool hits_check_count(const char *text);

/* Each returns true, and fills in the stop's breakpoint, if the user wants to stop. */
bool hits_at_code(struct adapter *adapter, uint64_t pc, struct stop *stop);
bool hits_at_data(struct adapter *adapter, uint64_t address, struct stop *stop);

/* For a breakpoint that is at no address. */
bool hits_wants_stop(struct adapter *adapter, struct user_breakpoint *breakpoint, uint32_t tid);

/* Before a movement: remembers what the watched bit-fields hold. */
void hits_note_bits(struct adapter *adapter);
