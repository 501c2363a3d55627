// Ends while three threads wait.
#include <pthread.h>
#include <unistd.h>

static pthread_barrier_t barrier;

static void *stay(void *unused) {
    pthread_barrier_wait(&barrier);
    pause();
    return unused;
}

int main(void) {
    pthread_barrier_init(&barrier, NULL, 2);
    for (int index = 0; index < 3; index++) {
        pthread_t thread;
        pthread_create(&thread, NULL, stay, NULL);
        pthread_barrier_wait(&barrier);
    }
}
