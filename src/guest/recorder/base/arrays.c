#include "guest/recorder/base/arrays.h"

#include "guest/recorder/base/failure.h"
#include "guest/recorder/base/runtime.h"

#define FIRST_ALLOCATION (64 * KIB)

static uint64_t ranges_taken;

bool array_reserve(struct array *array, size_t bytes) {
    if (bytes > ARRAY_BYTES) {
        return false;
    }
    if (array->items == NULL) {
        array->items = as_pointer(ARRAYS_START + ranges_taken++ * ARRAY_BYTES);
    }
    while (array->allocated < bytes) {
        size_t more = max_u64(array->allocated, FIRST_ALLOCATION);
        if (!runtime_allocate(as_address(array->items) + array->allocated, more)) {
            runtime_fail("it is out of memory; check ulimit -v and vm.max_map_count");
        }
        array->allocated += more;
    }
    return true;
}
