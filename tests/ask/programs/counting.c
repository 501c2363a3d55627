/* Loops and branches whose counts are known, under a timer whose ticks cut blocks short. It is given a number
 * of laps. */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

static volatile long total;

static void on_tick(int number) {
    (void)number;
}

static long leaf(long lap) {
    if (lap % 3 == 0) {
        return lap / 3;
    }
    return lap;
}

static void never(void) {
    total = -1;
}

static void work(long laps) {
    for (long lap = 0; lap < laps; lap++) {
        total += leaf(lap); /* lap */
        if (lap % 5000 == 0) {
            usleep(1);
        }
    }
}

int main(int count, char **words) {
    if (count > 2) {
        signal(SIGALRM, on_tick);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
    }
    work(strtol(words[1], NULL, 10));
    while (total < 0) {
        never();
    }
    return 0;
}
