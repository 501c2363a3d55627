/* Turns the user's breakpoints into traps at the addresses that the process has at present. */
#pragma once

#include "host/dap/adapter.h"

/* Makes the adapter's traps afresh, unless `are_placed`. */
void placements_update(struct adapter *adapter);

/* `conditions` are for the stub, and may be empty. They only spare stops, as each hit is judged anyway. */
void placements_add(struct adapter *adapter, struct placement placement,
                    const struct byte_buffer *conditions);

/* Goes through the modules that the process has mapped. *index begins at 0. Returns false past the last. */
bool placements_next_module(struct adapter *adapter, size_t *index, struct placed_module *code);

/* Whether the dynamic linker calls that address as libraries come and go. */
bool placements_is_loader_hook(const struct adapter *adapter, uint64_t address);
