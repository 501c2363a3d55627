/* 99 threads store the same width and height, and one reads them. It must run between the two stores of the
 * first to get there. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile int width;
static volatile int height;

static void *resize(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    width = 640;
    height = 480;
    unlock_if_fixed(&mutex);
    return NULL;
}

static void *draw(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    int seen = width;
    expect(seen == 0 || height != 0, "a window has a width and no height");
    unlock_if_fixed(&mutex);
    return NULL;
}

int main(void) {
    run_crowd(100, resize, draw);
    return 0;
}
