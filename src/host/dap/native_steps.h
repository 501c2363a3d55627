/* Steps by source lines through machine code, in either direction. */
#pragma once

#include "host/dap/adapter.h"

struct stop native_step(struct adapter *adapter, struct step_request step);
