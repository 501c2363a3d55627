/* The requests that set breakpoints. They may come before `launch`. */
#pragma once

#include "host/dap/adapter.h"

json_t *breaking_set_lines(struct adapter *adapter, const json_t *arguments);
json_t *breaking_set_functions(struct adapter *adapter, const json_t *arguments);
json_t *breaking_set_instructions(struct adapter *adapter, const json_t *arguments);
json_t *breaking_set_data(struct adapter *adapter, const json_t *arguments);
json_t *breaking_set_exceptions(struct adapter *adapter, const json_t *arguments);
json_t *breaking_describe_data(struct adapter *adapter, const json_t *arguments);

/* The protocol's ExceptionBreakpointsFilters. It also puts the default ones in force. */
json_t *breaking_offer_filters(struct adapter *adapter);

void breaking_tell_of_change(struct adapter *adapter, const struct user_breakpoint *breakpoint);

/* Once the trace is open: finds the code of those that were set before, and tells the editor. */
void breaking_resolve_waiting(struct adapter *adapter);
void breaking_free(struct adapter *adapter);
