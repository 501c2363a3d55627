/* Python, as CPython runs it. python_side.h says how. */
#pragma once

#include "host/dap/adapter.h"

extern const struct language python_language;
extern const struct interpreted python_interpreted;
