/* It takes two switches: a reader must check a version before a writer begins, and read before it ends. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile int version;
static volatile int low = 1;
static volatile int high = 2;

static void *read_range(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    if (version % 2 == 0) {
        int bottom = low;
        expect(bottom < high, "a range is upside down");
    }
    unlock_if_fixed(&mutex);
    return NULL;
}

static void *move_range(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    version = 1;
    low = 10;
    high = 20;
    version = 2;
    unlock_if_fixed(&mutex);
    return NULL;
}

int main(void) {
    run_pair(read_range, move_range);
    return 0;
}
