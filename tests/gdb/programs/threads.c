// Two workers take turns by signalling each other. With an argument they race instead, and are preempted.
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define TURNS 3
#define SWITCHES 12

_Thread_local long identity = -1;
long last_writer;
sem_t turns[2];
atomic_long runner = -1;
atomic_int switches;

// The main thread writes more than this pipe holds, and so waits in one syscall through every turn.
int gate[2];
char filling[3 * 4096];

void drain(size_t size) {
    char bytes[sizeof filling];
    for (ssize_t got; size > 0; size -= (size_t)got) {
        got = read(gate[0], bytes, size);
        if (got <= 0) {
            abort();
        }
    }
}

void take_turn(long worker, int turn) {
    last_writer = 10 * turn + worker;
}

void *alternate(void *argument) {
    identity = (long)argument;
    if (identity == 0) {
        drain(1);
    }
    for (int turn = 1; turn <= TURNS; turn++) {
        sem_wait(&turns[identity]);
        take_turn(identity, turn);
        sem_post(&turns[1 - identity]);
    }
    if (identity == 1) {
        drain(sizeof filling - 1);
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
    if (pipe(gate) != 0 || fcntl(gate[1], F_SETPIPE_SZ, 4096) < 0) {
        abort();
    }
    sem_init(&turns[0], 0, 1);
    sem_init(&turns[1], 0, 0);
    for (long worker = 0; worker < 2; worker++) {
        pthread_create(&workers[worker], NULL, count > 1 ? race : alternate, (void *)worker);
    }
    if (count == 1 && write(gate[1], filling, sizeof filling) != sizeof filling) {
        abort();
    }
    pthread_join(workers[0], NULL);
    pthread_join(workers[1], NULL);
    finish();
    return 0;
}
