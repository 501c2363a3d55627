/* Opens a trace at its failure, having recorded it if need be. */
#pragma once

#include "host/dap/adapter.h"

json_t *launching_launch(struct adapter *adapter, const json_t *arguments);
void launching_close(struct adapter *adapter);
