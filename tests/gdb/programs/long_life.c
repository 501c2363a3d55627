// Keeps every kind of state that a replay has to carry, and depends on all of it at the end: threads,
// signals, a child that shares memory, one that does not, a sparse mapping, a page with no access and a
// file's changed page. With an argument it then becomes another program.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUNDS 40
#define LAPS 10000
#define PAGE 4096
#define SHARED_BYTES (1L << 20) // too large for any hole that the loader has left
#define SPARSE_BYTES (16L << 30)

struct {
    long round;
    long alarms;
    long churned;
    long seen;
} tally;

static volatile long *shared;
static volatile int is_over;

static void on_alarm(int number) {
    (void)number;
    tally.alarms++;
}

static void churn(long *sum) {
    for (long lap = 0; lap < LAPS; lap++) {
        *sum = *sum * 31 + lap;
    }
}

static void *work(void *unused) {
    while (!is_over) {
        churn(&tally.churned);
        usleep(500);
    }
    return unused;
}

static void count_in_child(int wake) {
    char byte;
    for (long sum = 0; read(wake, &byte, 1) == 1; *shared += sum % 1000) {
        churn(&sum);
    }
    dprintf(1, "the child counted to %ld\n", *shared);
    _exit(0);
}

static void start_stranger(void) {
    if (vfork() == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        execl("/bin/sh", "sh", "-c", "read line; echo the stranger has gone", NULL);
        _exit(1);
    }
}

static char *map(long size, int flags, int descriptor) {
    return mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_NORESERVE, descriptor, 0);
}

void begin_round(long round) {
    tally.round = round;
    dprintf(1, "round %ld\n", round);
}

int main(int count, char **words) {
    int wake[2];
    int input[2];
    shared = (long *)map(SHARED_BYTES, MAP_SHARED | MAP_ANONYMOUS, -1);
    if (pipe2(wake, O_CLOEXEC) == 0 && fork() == 0) {
        close(wake[1]);
        count_in_child(wake[0]);
    }
    if (pipe2(input, O_CLOEXEC) == 0 && dup2(input[0], 0) == 0) {
        start_stranger();
    }
    char *sparse = map(SPARSE_BYTES, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    char *file = map(PAGE, MAP_PRIVATE, open(words[0], O_RDONLY));
    char *locked = map(PAGE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    *file = *locked = 7;
    mprotect(file, PAGE, PROT_READ);
    mprotect(locked, PAGE, PROT_NONE);
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 3000}, {0, 3000}}, NULL);
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    for (long round = 0, sum = 0; round < ROUNDS && write(wake[1], "", 1) == 1; round++) {
        begin_round(round);
        sparse[SPARSE_BYTES / ROUNDS * round] = 1;
        churn(&sum);
        usleep(200);
        tally.seen += *shared;
    }
    is_over = 1;
    pthread_join(worker, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    close(wake[1]);
    close(input[1]);
    while (wait(NULL) > 0) {
    }
    mprotect(locked, PAGE, PROT_READ);
    int marks = *file + *locked;
    for (long round = 0; round < ROUNDS; round++) {
        marks += sparse[SPARSE_BYTES / ROUNDS * round];
    }
    dprintf(1, "%d marks, and %ld seen\n", marks, tally.seen);
    return count > 1 ? execv(words[1], words + 1) : 0;
}
