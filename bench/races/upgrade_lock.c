/* No data race: a cache is searched under a read lock, and filled under a write lock without a second look.
 */
#include "race.h"

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static int entries;

static void *fetch(void *rounds) {
    work_as_told(rounds);
    pthread_rwlock_rdlock(&lock);
    bool is_missing = entries == 0;
    pthread_rwlock_unlock(&lock);
    if (is_missing) {
        pthread_rwlock_wrlock(&lock);
        entries += !IS_FIXED || entries == 0;
        pthread_rwlock_unlock(&lock);
    }
    return NULL;
}

int main(void) {
    run_crowd(4, fetch, fetch);
    expect(entries == 1, "a key is in the cache twice");
    return 0;
}
