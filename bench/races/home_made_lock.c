/* A spin lock is taken by a test and then a store. */
#include "race.h"

static atomic_bool is_locked;
static atomic_int inside;

static void *enter(void *rounds) {
    work_as_told(rounds);
    while (IS_FIXED ? atomic_exchange(&is_locked, true) : is_locked) {
    }
    is_locked = true;
    expect(inside++ == 0, "two threads hold the lock");
    inside--;
    is_locked = false;
    return NULL;
}

int main(void) {
    run_pair(enter, enter);
    return 0;
}
