/* Atomicity violation: a pointer is cleared between its test and its use, which only read it. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static const char *volatile status = "working";
static volatile char initial;

static void *report(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    if (status != NULL) {
        initial = *status;
    }
    unlock_if_fixed(&mutex);
    work(10000);
    return NULL;
}

static void *clear(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    status = NULL;
    unlock_if_fixed(&mutex);
    return NULL;
}

int main(void) {
    run_pair(report, clear);
    return 0;
}
