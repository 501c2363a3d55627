/* Three threads must go in one order, which is the reverse of that of their making. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int stage;

static void *archive(void *rounds) {
    work_as_told(rounds);
    pthread_mutex_lock(&mutex);
    expect(IS_FIXED || stage != 2, "a draft was archived while it was being sent");
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void *send_draft(void *rounds) {
    work_as_told(rounds);
    pthread_mutex_lock(&mutex);
    stage += stage == 1;
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void *approve(void *rounds) {
    work_as_told(rounds);
    pthread_mutex_lock(&mutex);
    stage = 1;
    pthread_mutex_unlock(&mutex);
    return NULL;
}

int main(void) {
    pthread_t threads[] = {start(archive, 100), start(send_draft, 40000), start(approve, 90000)};
    for (int index = 0; index < 3; index++) {
        pthread_join(threads[index], NULL);
    }
    return 0;
}
