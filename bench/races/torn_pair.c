/* Atomicity violation: a reader sees one of two stores that belong together. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile long checking = 100;
static volatile long savings;

static void *transfer(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    checking = 60;
    savings = 40;
    unlock_if_fixed(&mutex);
    work(10000);
    return NULL;
}

static void *audit(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    long total = checking + savings;
    unlock_if_fixed(&mutex);
    expect(total == 100, "the accounts do not add up");
    return NULL;
}

int main(void) {
    run_pair(transfer, audit);
    return 0;
}
