/* No data race: 59 threads put a name in a list and then in an index, under two locks, and one looks in both.
 */
#include "race.h"

static pthread_mutex_t list_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t index_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool is_listed;
static bool is_indexed;

static void *enrol(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    pthread_mutex_lock(&list_mutex);
    is_listed = true;
    pthread_mutex_unlock(&list_mutex);
    pthread_mutex_lock(&index_mutex);
    is_indexed = true;
    pthread_mutex_unlock(&index_mutex);
    unlock_if_fixed(&mutex);
    return NULL;
}

static void *look_up(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    pthread_mutex_lock(&list_mutex);
    bool was_listed = is_listed;
    pthread_mutex_unlock(&list_mutex);
    if (was_listed) {
        pthread_mutex_lock(&index_mutex);
        expect(is_indexed, "a listed name has no index");
        pthread_mutex_unlock(&index_mutex);
    }
    unlock_if_fixed(&mutex);
    return NULL;
}

int main(void) {
    run_crowd(60, enrol, look_up);
    return 0;
}
