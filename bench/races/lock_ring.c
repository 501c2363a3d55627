/* A deadlock that needs all of five threads to hold one lock of a ring, and want the next. */
#include "race.h"

static pthread_mutex_t links[5];
static atomic_uint seats;

static void *pass(void *rounds) {
    work_as_told(rounds);
    unsigned own = seats++;
    unsigned next = (own + 1) % 5;
    pthread_mutex_lock(&links[IS_FIXED && next < own ? next : own]);
    pthread_mutex_lock(&links[IS_FIXED && next < own ? own : next]);
    pthread_mutex_unlock(&links[own]);
    pthread_mutex_unlock(&links[next]);
    return NULL;
}

int main(void) {
    for (int index = 0; index < 5; index++) {
        pthread_mutex_init(&links[index], NULL);
    }
    run_crowd(5, pass, pass);
    return 0;
}
