/* Two threads add to a total without a lock.
 * Expect: data-race */
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static volatile long total;

static void *add(void *unused) {
    for (int i = 0; i < 20; i++) {
        long seen = total;
        usleep(100);
        total = seen + 1; /* guilty */
    }
    return unused;
}

int main(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, add, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert(total == 40);
}
