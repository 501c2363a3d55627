/* A thread tests its flag outside the lock, and is notified before it waits.
 * Expect: lost-wakeup
 * Hangs: 1 */
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t loaded = PTHREAD_COND_INITIALIZER;
static int is_loaded;

static void *load(void *unused) {
    usleep(50000);
    pthread_mutex_lock(&lock);
    is_loaded = 1;
    pthread_cond_signal(&loaded); /* guilty */
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, load, NULL);
    if (!is_loaded) {
        usleep(200000);
        pthread_mutex_lock(&lock);
        pthread_cond_wait(&loaded, &lock);
        pthread_mutex_unlock(&lock);
    }
    pthread_join(thread, NULL);
}
