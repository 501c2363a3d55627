/* Every thread sleeps on a futex until a handler posts. That is no deadlock. */
#include <semaphore.h>
#include <signal.h>

#include "../race.h"

static sem_t rung;

static void ring(int number) {
    (void)number;
    sem_post(&rung);
}

static void *await_ring(void *rounds) {
    work_as_told(rounds);
    while (sem_wait(&rung) != 0) {
    }
    sem_post(&rung);
    return NULL;
}

int main(void) {
    sem_init(&rung, 0, 0);
    signal(SIGALRM, ring);
    ualarm(40000, 0);
    run_pair(await_ring, await_ring);
    return 0;
}
