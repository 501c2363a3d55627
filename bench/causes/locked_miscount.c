/* Threads share a total under a lock, and one of them adds too much.
 * Expect: bad-value */
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long total;

static void *add(void *index) {
    for (int i = 0; i < 50; i++) {
        pthread_mutex_lock(&lock);
        if (total >= 0)
            total++;
        if (index != NULL && i == 20)
            total += 7; /* guilty */
        pthread_mutex_unlock(&lock);
        usleep(50);
    }
    return NULL;
}

int main(void) {
    pthread_t threads[2];
    for (long i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, add, (void *)i);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert(total == 100);
}
