/* A count of hits is written under a lock that is only for reading. */
#include "race.h"

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static int hits;

static void *look_up(void *rounds) {
    work_as_told(rounds);
    (IS_FIXED ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&lock);
    hits++;
    pthread_rwlock_unlock(&lock);
    return NULL;
}

int main(void) {
    run_pair(look_up, look_up);
    expect(hits == 2, "a hit was lost");
    return 0;
}
