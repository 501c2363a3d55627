/* A pointer is cleared between another thread's check and its use.
 * Expect: data-race */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

struct logger {
    int level;
};
static struct logger standard;
static struct logger *volatile logger = &standard;
static sem_t checked, cleared;

static void *shut_down(void *unused) {
    sem_wait(&checked);
    logger = NULL; /* guilty */
    sem_post(&cleared);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, shut_down, NULL);
    if (logger != NULL) {
        sem_post(&checked);
        sem_wait(&cleared);
        return logger->level;
    }
}
