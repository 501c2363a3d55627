/* Where names are looked up: in a function at an instruction, in its module, and then in the process's
 * others. */
#pragma once

#include "host/symbols/frames.h"

struct scope {
    struct modules *modules;
    const struct address_map *mappings;
    struct placed_module code;
    uint64_t offset;
    const struct place *place; /* among places_at(offset) and those outside it */
};
