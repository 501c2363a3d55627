/* The requests that look at threads, stacks and variables. */
#pragma once

#include "host/dap/adapter.h"

json_t *inspection_threads(struct adapter *adapter, const json_t *arguments);
json_t *inspection_stack_trace(struct adapter *adapter, const json_t *arguments);
json_t *inspection_scopes(struct adapter *adapter, const json_t *arguments);
json_t *inspection_variables(struct adapter *adapter, const json_t *arguments);

/* The body of a response to `evaluate`, for an expression in the frame that the arguments name. */
json_t *inspection_evaluate(struct adapter *adapter, const json_t *arguments, const char *text);
