/* No data race: a length is read under a lock and used under it again, after another thread has cut the text.
 */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char text[16] = "a long message";

static void *copy(void *rounds) {
    work_as_told(rounds);
    pthread_mutex_lock(&mutex);
    size_t length = strlen(text);
    if (!IS_FIXED) {
        pthread_mutex_unlock(&mutex);
        pthread_mutex_lock(&mutex);
    }
    expect(length == 0 || text[length - 1] != 0, "it read past the end");
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void *cut(void *rounds) {
    work_as_told(rounds);
    pthread_mutex_lock(&mutex);
    memset(text + 4, 0, sizeof text - 4);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

int main(void) {
    run_pair(copy, cut);
    return 0;
}
