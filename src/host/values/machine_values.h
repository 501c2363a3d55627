/* Values that the machine defines: its registers by name, and a function's result by the System V ABI. */
#pragma once

#include "host/values/operators.h"

/* `name` has no `$`. Returns false, noting no failure, if there is no such register. */
bool machine_register(struct binder *binder, const char *name, struct value *value);

/* Just after the scope's function has returned. Returns false if it has no result. */
bool machine_result(struct binder *binder, struct value *value);
