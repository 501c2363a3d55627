/* The stubs of a module's PLT, which have neither symbols nor, from some linkers, unwind tables. Private to
 * host/symbols. */
#pragma once

#include "host/symbols/module_state.h"

bool stubs_are_at(struct module *module, uint64_t offset);

/* `NAME@plt`, as gdb has it, and where that stub starts; or NULL. */
const char *stubs_name_at(struct module *module, uint64_t offset, uint64_t *start);
