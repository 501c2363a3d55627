// Usage: handover COUNT
//
// Two threads take turns, each waking the other through a futex and then waiting on it.
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int turn;
static long count;

static void take_turns(int own) {
    for (long lap = 0; lap < count; lap++) {
        while (turn != own) {
            syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, !own, NULL);
        }
        turn = !own;
        syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, 1);
    }
}

static void *second(void *unused) {
    take_turns(1);
    return unused;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        return 2;
    }
    count = strtol(argv[1], NULL, 10);
    pthread_t thread;
    pthread_create(&thread, NULL, second, NULL);
    take_turns(0);
    pthread_join(thread, NULL);
    printf("%ld\n", count);
}
