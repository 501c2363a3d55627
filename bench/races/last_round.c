/* A window that matters only in the last of 200 rounds, when the length is published before the final item.
 */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile int items[200];
static volatile int length;

static void *fill(void *rounds) {
    work_as_told(rounds);
    for (int index = 0; index < 200; index++) {
        lock_if_fixed(&mutex);
        length = index + 1;
        items[index] = 1;
        unlock_if_fixed(&mutex);
    }
    return NULL;
}

static void *inspect(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    expect(length < 200 || items[199] == 1, "a full table lacks its last item");
    unlock_if_fixed(&mutex);
    return NULL;
}

int main(void) {
    run_pair(fill, inspect);
    return 0;
}
