/* The variables and expressions of Python's frames; adapter.h describes these under struct language. */
#pragma once

#include "host/dap/adapter.h"

void python_list_scopes(struct adapter *adapter, const struct shown_frame *frame, json_t *scopes);
json_t *python_show_value(struct adapter *adapter, const struct shown_frame *frame, const char *text);
bool python_test(struct adapter *adapter, const struct shown_frame *frame, const char *text, bool *is_true);
bool python_locate(struct adapter *adapter, const struct shown_frame *frame, const char *text,
                   struct value_location *location);
