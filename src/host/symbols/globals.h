/* The index behind module_find_global(). Private to host/symbols. */
#pragma once

#include "host/symbols/dwarf_access.h"

void globals_each_variable(struct module *module, void (*visit)(void *context, const char *name),
                           void *context);
