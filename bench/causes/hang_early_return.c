/* A rare path returns with the lock held, long before the next call wants it.
 * Expect: deadlock
 * Hangs: 1 */
#include <pthread.h>

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static int cache[64];

static int look_up(int key) {
    pthread_mutex_lock(&cache_lock); /* guilty */
    if (key >= 64) {
        return -1;
    }
    const int value = cache[key]++;
    pthread_mutex_unlock(&cache_lock);
    return value;
}

static void flush(void) {
    pthread_mutex_lock(&cache_lock);
    cache[0] = 0;
    pthread_mutex_unlock(&cache_lock);
}

int main(void) {
    long total = 0;
    for (int round = 0; round <= 100000; round++) {
        total += look_up(round < 100000 ? round % 64 : round);
    }
    flush();
    return total == 0;
}
