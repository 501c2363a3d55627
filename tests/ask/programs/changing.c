/* A value that instructions, a syscall, a thread and another process change; and then a crash in a child. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    unsigned low : 4;
    unsigned high : 4;
} bits;
static int counter;
static int *shared;

static void set(int *place, int value) {
    *place = value; /* set */
}

static void *in_thread(void *unused) {
    set(&counter, 9);
    return unused;
}

static int crash(const int *pointer, int depth) {
    return *pointer + depth; /* crash */
}

int main(void) {
    int ends[2];
    pthread_t thread;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int lap = 0; lap < 6; lap++) {
        set(&counter, lap / 2);
        bits.low++;
    }
    bits.high = 3;
    if (pipe(ends) != 0 || write(ends[1], &(int){77}, sizeof counter) < 0 ||
        read(ends[0], &counter, sizeof counter) < 0) {
        return 1;
    }
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    set(shared, 1);
    if (fork() == 0) {
        set(shared, 2);
        return crash(NULL, 42);
    }
    wait(NULL);
    set(shared, 3);
    return 0;
}
