/* The `evaluate` request. In the debug console it also takes Reprise's questions, and commands that move. */
#pragma once

#include "host/dap/adapter.h"

json_t *console_evaluate(struct adapter *adapter, const json_t *arguments);
