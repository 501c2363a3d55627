/* A flag is cleared after it has been set, and a thread spins on it. No cause has a name for that.
 * Expect: unknown
 * Hangs: 1 */
#include <pthread.h>
#include <stdatomic.h>

static struct {
    int jobs;
    atomic_int is_done;
} batch;

static void *work(void *unused) {
    batch.is_done = 1;
    return unused;
}

static void prepare(int jobs) {
    batch.is_done = 0; /* guilty */
    batch.jobs = jobs;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    prepare(1);
    while (!batch.is_done) {
    }
}
