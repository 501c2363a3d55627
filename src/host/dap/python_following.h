/* Python's part in every movement: it follows frames, and decides whether a line that begins ends the
 * movement. adapter.h describes these under struct interpreted. */
#pragma once

#include "host/dap/adapter.h"

void python_set_out(struct adapter *adapter, bool is_reverse);
const struct trap_set *python_lay_traps(struct adapter *adapter, bool is_reverse);
bool python_notice(struct adapter *adapter, bool is_reverse, const struct run_result *result,
                   struct stop *stop);
