/* A consumer waits under `if`, and another takes the item between its waking and its getting the lock. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
static int items;

static void *consume(void *rounds) {
    work_as_told(rounds);
    pthread_mutex_lock(&mutex);
    while (items == 0) {
        pthread_cond_wait(&filled, &mutex);
        if (!IS_FIXED) {
            expect(items > 0, "a consumer woke to an empty queue");
        }
    }
    items--;
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void *produce(void *rounds) {
    work_as_told(rounds);
    pthread_mutex_lock(&mutex);
    items++;
    pthread_cond_signal(&filled);
    pthread_mutex_unlock(&mutex);
    usleep(2000);
    pthread_mutex_lock(&mutex);
    items++;
    pthread_cond_signal(&filled);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

int main(void) {
    pthread_t first = start(consume, 100);
    pthread_t producer = start(produce, 20000);
    pthread_t second = start(consume, 600000);
    pthread_join(first, NULL);
    pthread_join(producer, NULL);
    pthread_join(second, NULL);
    return 0;
}
