/* Two threads both find that a shared object does not exist yet. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int *volatile instance;
static atomic_int creations;

static void *use(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    if (instance == NULL) {
        creations++;
        instance = calloc(1, sizeof *instance);
    }
    unlock_if_fixed(&mutex);
    return NULL;
}

int main(void) {
    run_crowd(3, use, use);
    expect(creations == 1, "it was made twice");
    return 0;
}
