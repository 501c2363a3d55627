/* Finds and opens what describes a module: in the file itself, in a packed trace, on this machine, or from a
 * debuginfod server, in that order. Private to host/symbols. */
#pragma once

#include "host/symbols/module_state.h"

/* The separate debug file, with nothing unpacked yet; or NULL. */
Elf *module_separate_file(struct module *module);
