/* The requests that move the session, and what the editor is told when it stops. Each handler only leaves an
 * errand, as its response must come before the stop. */
#pragma once

#include "host/dap/adapter.h"

json_t *running_continue(struct adapter *adapter, const json_t *arguments);
json_t *running_reverse_continue(struct adapter *adapter, const json_t *arguments);
json_t *running_next(struct adapter *adapter, const json_t *arguments);
json_t *running_step_in(struct adapter *adapter, const json_t *arguments);
json_t *running_step_out(struct adapter *adapter, const json_t *arguments);
json_t *running_step_back(struct adapter *adapter, const json_t *arguments);
json_t *running_pause(struct adapter *adapter, const json_t *arguments);
json_t *running_describe_exception(struct adapter *adapter, const json_t *arguments);

/* Errands: the adapter's `step` by lines, and one that only announces its `stop`. */
struct stop running_step_by_line(struct adapter *adapter);
struct stop running_stay(struct adapter *adapter);

/* Does the errand, and sends `stopped`. */
void running_do_errand(struct adapter *adapter);
