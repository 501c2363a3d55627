/* 49 threads use a log if it is open, and one closes it. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int lines;
static int *volatile log_file = &lines;

static void *write_line(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    if (log_file != NULL) {
        __atomic_fetch_add(log_file, 1, __ATOMIC_RELAXED);
    }
    unlock_if_fixed(&mutex);
    return NULL;
}

static void *close_log(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    log_file = NULL;
    unlock_if_fixed(&mutex);
    return NULL;
}

int main(void) {
    run_crowd(50, write_line, close_log);
    return 0;
}
