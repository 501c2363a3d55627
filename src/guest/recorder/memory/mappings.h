/* The program's mappings, as the trace describes them. An entry's tag is that of the object which it maps. */
#pragma once

#include "guest/recorder/base/runtime.h"

enum mapping_flag {
    MAPPING_IS_SHARED = 1,
    MAPPING_IS_SPARSE = 2, /* in memory, where reading a hole would fill it */
    MAPPING_IS_COPIED = 4, /* of a file, but recorded as anonymous memory and its contents */
    MAPPING_WAS_WRITABLE = 8,
    MAPPING_DONT_FORK = 16,
    MAPPING_WIPE_ON_FORK = 32,
    MAPPING_IS_STACK = 64, /* covers all that the stack could grow into */
};

extern struct address_map mappings __attribute__((visibility("hidden")));

/* Called before each change of the map. */
void mappings_make_room(void);

/* Whether replay cannot tell what a mapping holds from its description alone. */
static inline bool mapping_has_unknown_contents(const struct mapping *mapping) {
    return mapping->kind == MAPPING_OBJECT || (mapping->flags & MAPPING_IS_COPIED);
}
