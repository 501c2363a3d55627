// A program that never prints the same thing twice: it reads the clock, draws a random number, and lets
// two threads race on a counter until a timer interrupts them.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t time_is_up;
static volatile long balance;

static void on_alarm(int number) {
    (void)number;
    time_is_up = 1;
}

// The bug: the other thread can run between reading the balance and writing it back.
static void *deposit(void *count) {
    long *deposits = count;
    while (!time_is_up) {
        long seen = balance;
        for (volatile int delay = 0; delay < 20; delay++) {
        }
        balance = seen + 1;
        ++*deposits;
    }
    return NULL;
}

int main(void) {
    struct timespec now;
    unsigned random_number;
    if (clock_gettime(CLOCK_REALTIME, &now) != 0 || getrandom(&random_number, sizeof random_number, 0) < 0) {
        perror("race");
        return EXIT_FAILURE;
    }
    printf("process %d at %ld.%09ld drew %08x\n", getpid(), now.tv_sec, now.tv_nsec, random_number);

    signal(SIGALRM, on_alarm);
    ualarm(100000, 0);
    long deposits[2] = {0, 0};
    pthread_t other;
    if (pthread_create(&other, NULL, deposit, &deposits[1]) != 0) {
        fputs("race: cannot start a thread\n", stderr);
        return EXIT_FAILURE;
    }
    deposit(&deposits[0]);
    pthread_join(other, NULL);

    printf("two threads made %ld and %ld deposits, and a race lost %ld of them\n", deposits[0], deposits[1],
           deposits[0] + deposits[1] - balance);
    return EXIT_SUCCESS;
}
