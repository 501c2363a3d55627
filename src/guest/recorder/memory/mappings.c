#include "guest/recorder/memory/mappings.h"

#include "guest/recorder/base/arrays.h"

struct address_map mappings;

static struct array storage;

/* Half is kept spare, for the entries to slide in. */
void mappings_make_room(void) {
    if (!array_reserve(&storage, 2 * (mappings.count + ADDRESS_MAP_SLACK) * sizeof *mappings.entries)) {
        runtime_fail("it has more than 50 million mappings");
    }
    mappings.storage = storage.items;
    mappings.capacity = storage.allocated / sizeof *mappings.entries;
    mappings.entries = mappings.entries != NULL ? mappings.entries : mappings.storage + mappings.capacity / 2;
}
