// Usage: latency wake|signal|profile MIB little|all SECONDS
//
// Four threads compute over a heap, of which they change little or all. Meanwhile the main thread sleeps for
// 10 ms at a time, or takes a signal as often, or a profiling timer ticks. Prints the 99th percentile of the
// lateness in ms, or the percentage of ticks that came; and then the threads' steps in each microsecond.
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define THREADS 4
#define PERIOD_US 10000
#define MOST_SAMPLES 100000
#define LITTLE_WORDS (1UL << 16)

static volatile uint64_t *heap;
static uint64_t changed_words;
static volatile struct { _Alignas(64) uint64_t count; } steps[THREADS];
static double samples[MOST_SAMPLES];
static volatile size_t sample_count;
static volatile double due;
static pthread_t threads[THREADS];

static double seconds_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *compute(void *argument) {
    const size_t index = (size_t)((pthread_t *)argument - threads);
    for (uint64_t state = index + 1;; steps[index].count++) {
        state = state * 6364136223846793005 + 1;
        heap[(state >> 20) % changed_words]++;
    }
    return NULL;
}

static void note_lateness(void) {
    samples[sample_count % MOST_SAMPLES] = seconds_on(CLOCK_MONOTONIC) - due;
    sample_count++;
}

static void take_signal(int number) {
    (void)number;
    note_lateness(); // NOLINT(bugprone-signal-handler): it only reads a clock
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double all_steps(void) {
    uint64_t sum = 0;
    for (size_t index = 0; index < THREADS; index++) {
        sum += steps[index].count;
    }
    return (double)sum;
}

static void sleep_once(void) {
    due = seconds_on(CLOCK_MONOTONIC) + PERIOD_US / 1e6;
    usleep(PERIOD_US);
    note_lateness();
}

static void await_alarm(void) {
    sigset_t none;
    sigemptyset(&none);
    due = seconds_on(CLOCK_MONOTONIC) + PERIOD_US / 1e6;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, PERIOD_US}}, NULL);
    sigsuspend(&none);
}

static void await_ticks(void) {
    usleep(50 * PERIOD_US);
}

int main(int argc, char **argv) {
    if (argc != 5) {
        return 2;
    }
    const uint64_t words = strtoull(argv[2], NULL, 10) << 17;
    heap = malloc(words * sizeof *heap);
    for (uint64_t word = 0; word < words; word += 512) {
        heap[word] = word + 1;
    }
    changed_words = strcmp(argv[3], "all") == 0 ? words : LITTLE_WORDS;
    signal(SIGALRM, take_signal);
    signal(SIGPROF, take_signal);
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarms, NULL);
    for (size_t index = 0; index < THREADS; index++) {
        pthread_create(&threads[index], NULL, compute, &threads[index]);
    }

    const int is_profiling = strcmp(argv[1], "profile") == 0;
    void (*await)(void) = is_profiling                   ? await_ticks
                          : strcmp(argv[1], "wake") == 0 ? sleep_once
                                                         : await_alarm;
    await(); // The first also pays for the filling of the heap.
    sample_count = 0;
    const double start = seconds_on(CLOCK_MONOTONIC);
    const double cpu_start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    const double first_steps = all_steps();
    if (is_profiling) {
        setitimer(ITIMER_PROF, &(struct itimerval){{0, PERIOD_US}, {0, PERIOD_US}}, NULL);
    }
    while (seconds_on(CLOCK_MONOTONIC) - start < strtod(argv[4], NULL)) {
        await();
    }
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    const double rate = (all_steps() - first_steps) / (seconds_on(CLOCK_MONOTONIC) - start) / 1e6;
    const double ticks_due = (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_start) * 1e6 / PERIOD_US;
    const size_t count = sample_count < MOST_SAMPLES ? sample_count : MOST_SAMPLES;
    qsort(samples, count, sizeof *samples, compare);
    printf("%.1f %.1f\n", is_profiling ? 100 * (double)count / ticks_due : samples[count * 99 / 100] * 1e3,
           rate);
}
