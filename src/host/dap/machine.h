/* The requests that show memory as bytes and as instructions. */
#pragma once

#include "host/dap/adapter.h"

json_t *machine_read_memory(struct adapter *adapter, const json_t *arguments);
json_t *machine_disassemble(struct adapter *adapter, const json_t *arguments);
