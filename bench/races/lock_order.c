/* A deadlock: two threads take two locks in opposite orders, with nothing in between. */
#include "race.h"

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t journal = PTHREAD_MUTEX_INITIALIZER;
static int entries;

static void add_entry(pthread_mutex_t *outer, pthread_mutex_t *inner) {
    pthread_mutex_lock(outer);
    pthread_mutex_lock(inner);
    entries++;
    pthread_mutex_unlock(inner);
    pthread_mutex_unlock(outer);
}

static void *pay(void *rounds) {
    work_as_told(rounds);
    add_entry(&accounts, &journal);
    work(10000);
    return NULL;
}

static void *reconcile(void *rounds) {
    work_as_told(rounds);
    add_entry(IS_FIXED ? &accounts : &journal, IS_FIXED ? &journal : &accounts);
    return NULL;
}

int main(void) {
    run_pair(pay, reconcile);
    expect(entries == 2, "an entry is missing");
    return 0;
}
