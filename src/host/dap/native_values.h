/* The variables and expressions of native frames; adapter.h describes these under struct language. */
#pragma once

#include "host/dap/adapter.h"

void native_list_scopes(struct adapter *adapter, const struct shown_frame *frame, json_t *scopes);
json_t *native_evaluate(struct adapter *adapter, const struct shown_frame *frame, const char *text);
bool native_test(struct adapter *adapter, const struct shown_frame *frame, const char *text, bool *is_true);
bool native_locate(struct adapter *adapter, const struct shown_frame *frame, const char *text,
                   struct value_location *location);

/* Parses and binds. Returns NULL having noted a failure. */
struct binding *native_bind(const struct scope *scope, const char *text);
