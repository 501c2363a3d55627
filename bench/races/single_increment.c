/* Atomicity violation inside one instruction: once optimised, each increment is an `add` with no `lock`. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int served;

static void *serve(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    served++;
    unlock_if_fixed(&mutex);
    return NULL;
}

int main(void) {
    run_pair(serve, serve);
    expect(served == 2, "an update was lost");
    return 0;
}
