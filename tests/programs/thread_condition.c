// Consumers share out a producer's work through a condition variable and a semaphore.
#include "support/thread.h"

#include <semaphore.h>

enum { CONSUMERS = 3, ITEMS = 100 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static sem_t room;
static int produced;
static int consumed;

THREAD(consume) {
    long sum = 0;
    CHECK(pthread_mutex_lock(&mutex) == 0);
    while (consumed < ITEMS) {
        if (consumed == produced) {
            CHECK(pthread_cond_wait(&changed, &mutex) == 0);
        } else {
            sum += ++consumed;
            CHECK(sem_post(&room) == 0);
        }
    }
    CHECK(pthread_mutex_unlock(&mutex) == 0);
    SAY("%d took %ld", gettid(), sum);
    return (void *)sum;
}

THREAD(produce) {
    for (int i = 0; i < ITEMS; i++) {
        CHECK(sem_wait(&room) == 0 && pthread_mutex_lock(&mutex) == 0);
        produced++;
        CHECK(pthread_cond_broadcast(&changed) == 0 && pthread_mutex_unlock(&mutex) == 0);
    }
    return NULL;
}

int main(void) {
    CHECK(sem_init(&room, 0, 3) == 0);
    pthread_t producer = start_thread(produce, 0);
    CHECK(run_threads(CONSUMERS, consume) == ITEMS * (ITEMS + 1) / 2);
    join_thread(producer);
}
