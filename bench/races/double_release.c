/* Atomicity violation: a reference count is lowered atomically but read again, so both owners free the
 * object. */
#include "race.h"

static atomic_int references = 2;
static atomic_int times_freed;

static void *release(void *rounds) {
    work_as_told(rounds);
    int left = atomic_fetch_sub(&references, 1) - 1;
    if (left == 0 || (!IS_FIXED && references == 0)) {
        times_freed++;
    }
    work(10000);
    return NULL;
}

int main(void) {
    run_pair(release, release);
    expect(times_freed == 1, "the object was not freed exactly once");
    return 0;
}
