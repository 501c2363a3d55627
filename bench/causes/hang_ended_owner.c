/* A worker gives up without unlocking.
 * Expect: deadlock
 * Hangs: 1 */
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t results_lock = PTHREAD_MUTEX_INITIALIZER;
static int results;

static void *work(void *path) {
    pthread_mutex_lock(&results_lock); /* guilty */
    if (fopen(path, "r") == NULL) {
        pthread_exit(NULL);
    }
    results++;
    pthread_mutex_unlock(&results_lock);
    return NULL;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, "missing");
    pthread_join(thread, NULL);
    pthread_mutex_lock(&results_lock);
    printf("%d\n", results);
}
