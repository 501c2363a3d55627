/* Workers go through barriers, and must be done within two seconds. */
#include <semaphore.h>
#include <time.h>

#include "../race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t done;
static int sum;

static void *add(void *rounds) {
    work_as_told(rounds);
    for (int round = 1; round <= 5; round++) {
        pthread_mutex_lock(&mutex);
        sum++;
        pthread_mutex_unlock(&mutex);
        pthread_barrier_wait(&barrier);
        expect(sum == 4 * round, "a worker is behind");
        pthread_barrier_wait(&barrier);
    }
    sem_post(&done);
    return NULL;
}

int main(void) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 2;
    sem_init(&done, 0, 0);
    pthread_barrier_init(&barrier, NULL, 4);
    for (int index = 0; index < 4; index++) {
        start(add, 100);
    }
    for (int index = 0; index < 4; index++) {
        expect(sem_timedwait(&done, &deadline) == 0, "the workers are late");
    }
    return 0;
}
