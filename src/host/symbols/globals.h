/* The index behind module_find_global(). Private to host/symbols. */
#pragma once

#include "host/symbols/lookup.h"

void globals_each_variable(struct module *module, name_visitor *visit, void *context);
