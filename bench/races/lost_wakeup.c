/* A lost wake-up: the flag is set and signalled without the lock, between the waiter's test and its wait. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static atomic_bool is_ready;

static void *await(void *rounds) {
    work_as_told(rounds);
    pthread_mutex_lock(&mutex);
    while (!is_ready) {
        pthread_cond_wait(&changed, &mutex);
    }
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void *announce(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    is_ready = true;
    pthread_cond_signal(&changed);
    unlock_if_fixed(&mutex);
    return NULL;
}

int main(void) {
    run_pair(await, announce);
    return 0;
}
