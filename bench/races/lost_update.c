/* Atomicity violation: two threads each add to a counter once, by a load and a store. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile int finished;

static void *finish(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    finished = finished + 1;
    unlock_if_fixed(&mutex);
    work(10000);
    return NULL;
}

int main(void) {
    run_pair(finish, finish);
    expect(finished == 2, "an update was lost");
    return 0;
}
