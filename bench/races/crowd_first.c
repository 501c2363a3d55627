/* Order violation: the last of 100 threads to be made takes it that some other has already reported. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int reports;

static void *report(void *rounds) {
    work_as_told(rounds);
    pthread_mutex_lock(&mutex);
    reports++;
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void *average(void *rounds) {
    work_as_told(rounds);
    pthread_mutex_lock(&mutex);
    expect(IS_FIXED || reports > 0, "there is nothing to average");
    pthread_mutex_unlock(&mutex);
    return NULL;
}

int main(void) {
    run_crowd(100, report, average);
    return 0;
}
