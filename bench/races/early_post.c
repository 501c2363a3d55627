/* A semaphore is posted one store too soon. */
#include <semaphore.h>

#include "race.h"

static sem_t ready;
static volatile int result;

static void *compute(void *rounds) {
    work_as_told(rounds);
    result = IS_FIXED ? 42 : 0;
    sem_post(&ready);
    result = 42;
    return NULL;
}

static void *collect(void *rounds) {
    work_as_told(rounds);
    sem_wait(&ready);
    expect(result == 42, "the result was not ready");
    return NULL;
}

int main(void) {
    sem_init(&ready, 0, 0);
    run_pair(compute, collect);
    return 0;
}
