/* The language of machine code and DWARF: C, C++, Rust and the like. */
#pragma once

#include "host/dap/adapter.h"

extern const struct language native_language;
