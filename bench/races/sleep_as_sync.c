/* A sleep used as synchronisation: 20 ms is surely enough for a job of a tenth of one. */
#include "race.h"

static atomic_bool is_done;

static void *do_job(void *rounds) {
    work_as_told(rounds);
    is_done = true;
    return NULL;
}

int main(void) {
    pthread_t worker = start(do_job, 50000);
    if (IS_FIXED) {
        pthread_join(worker, NULL);
    } else {
        usleep(20000);
    }
    expect(is_done, "the job was not done in time");
    if (!IS_FIXED) {
        pthread_join(worker, NULL);
    }
    return 0;
}
