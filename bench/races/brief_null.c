/* A pointer is null only between two stores, which follow many harmless ones. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int buffers[2];
static int *volatile current = buffers;
static volatile int progress[8];

static void *rotate(void *rounds) {
    work_as_told(rounds);
    for (int step = 0; step < 8; step++) {
        progress[step] = 1;
    }
    lock_if_fixed(&mutex);
    current = NULL;
    current = &buffers[1];
    unlock_if_fixed(&mutex);
    return NULL;
}

static void *append(void *rounds) {
    work_as_told(rounds);
    for (int step = 0; step < 8; step++) {
        (void)progress[step];
    }
    lock_if_fixed(&mutex);
    expect(current != NULL, "there is no buffer");
    unlock_if_fixed(&mutex);
    return NULL;
}

int main(void) {
    run_pair(rotate, append);
    return 0;
}
