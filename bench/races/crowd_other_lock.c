/* 19 threads guard a balance with one lock, and the twentieth with another. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t other = PTHREAD_MUTEX_INITIALIZER;
static volatile int balance;

static void *deposit(void *rounds) {
    work_as_told(rounds);
    pthread_mutex_lock(&mutex);
    balance = balance + 10;
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void *charge(void *rounds) {
    work_as_told(rounds);
    pthread_mutex_t *guard = IS_FIXED ? &mutex : &other;
    pthread_mutex_lock(guard);
    balance = balance - 1;
    pthread_mutex_unlock(guard);
    return NULL;
}

int main(void) {
    run_crowd(20, deposit, charge);
    expect(balance == 189, "the balance is wrong");
    return 0;
}
