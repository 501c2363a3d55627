/* Source files, as the program knew them and as the editor does. */
#pragma once

#include "host/dap/adapter.h"

/* It is the caller's to free. */
char *paths_for_editor(const struct adapter *adapter, const char *file);

/* Whether the editor's file is the program's. One that is no longer where it was built is known by its name.
 */
bool paths_are_same(const struct adapter *adapter, const char *editors, const char *programs);

/* The protocol's Source. NULL for a foreign file that is not on this machine. */
json_t *paths_source(const struct adapter *adapter, const char *file, bool is_foreign);
