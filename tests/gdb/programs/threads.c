// Two workers take turns by signalling each other. With an argument they race instead, and are preempted.
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#define TURNS 3
#define SWITCHES 12

_Thread_local long identity = -1;
long last_writer;
sem_t turns[2];
atomic_long runner = -1;
atomic_int switches;

void take_turn(long worker, int turn) {
    last_writer = 10 * turn + worker;
}

void *alternate(void *argument) {
    identity = (long)argument;
    for (int turn = 1; turn <= TURNS; turn++) {
        sem_wait(&turns[identity]);
        take_turn(identity, turn);
        sem_post(&turns[1 - identity]);
    }
    return NULL;
}

void notice_switch(int number) {
    last_writer = number;
}

void *race(void *argument) {
    while (switches < SWITCHES) {
        if (atomic_exchange(&runner, (long)argument) != (long)argument) {
            notice_switch(++switches);
        }
    }
    return NULL;
}

void finish(void) {
}

int main(int count, char **words) {
    (void)words;
    pthread_t workers[2];
    sem_init(&turns[0], 0, 0);
    sem_init(&turns[1], 0, 0);
    for (long worker = 0; worker < 2; worker++) {
        pthread_create(&workers[worker], NULL, count > 1 ? race : alternate, (void *)worker);
    }
    sem_post(&turns[0]);
    pthread_join(workers[0], NULL);
    pthread_join(workers[1], NULL);
    finish();
    return 0;
}
