/* A process forks while its other thread holds the log's lock.
 * Expect: deadlock
 * Hangs: 1 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_logging;

static void *log_line(void *text) {
    pthread_mutex_lock(&log_lock);
    sem_post(&is_logging);
    usleep(200000);
    puts(text);
    pthread_mutex_unlock(&log_lock);
    return NULL;
}

int main(void) {
    pthread_t thread;
    sem_init(&is_logging, 0, 0);
    pthread_create(&thread, NULL, log_line, "starting");
    sem_wait(&is_logging);
    if (fork() == 0) { /* guilty */
        return log_line("in the child") != NULL;
    }
    return wait(NULL) < 0;
}
