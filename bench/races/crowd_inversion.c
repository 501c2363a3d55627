/* A deadlock: 29 threads lock a table and then a row, and one goes the other way. */
#include "race.h"

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t row = PTHREAD_MUTEX_INITIALIZER;

static void *update(void *rounds) {
    work_as_told(rounds);
    pthread_mutex_lock(&table);
    pthread_mutex_lock(&row);
    pthread_mutex_unlock(&row);
    pthread_mutex_unlock(&table);
    return NULL;
}

static void *vacuum(void *rounds) {
    work_as_told(rounds);
    pthread_mutex_lock(IS_FIXED ? &table : &row);
    pthread_mutex_lock(IS_FIXED ? &row : &table);
    pthread_mutex_unlock(&table);
    pthread_mutex_unlock(&row);
    return NULL;
}

int main(void) {
    run_crowd(30, update, vacuum);
    return 0;
}
