/* Atomicity violation with no data race: a queue is tested under its lock, and popped under it again. Only
 * the last of its items can go wrong. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int queued = 3;

static bool pop(void) {
    pthread_mutex_lock(&mutex);
    bool has_item = queued > 0;
    if (!IS_FIXED) {
        pthread_mutex_unlock(&mutex);
        pthread_mutex_lock(&mutex);
    }
    if (has_item) {
        expect(queued-- > 0, "an empty queue was popped");
    }
    pthread_mutex_unlock(&mutex);
    return has_item;
}

static void *consume(void *rounds) {
    do {
        work_as_told(rounds);
    } while (pop());
    return NULL;
}

int main(void) {
    run_pair(consume, consume);
    return 0;
}
