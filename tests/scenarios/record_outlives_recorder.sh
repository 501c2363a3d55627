# shellcheck shell=bash
# With the recorder dead and not yet reaped, the program goes on to its end, with one warning on the user's stderr.

cat >program.c <<'END'
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int main(void) {
    volatile int *count = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int user_stream = dup(STDERR_FILENO);
    dup2(open("log", O_WRONLY | O_CREAT, 0600), STDERR_FILENO);
    pid_t recorder = getppid();
    kill(recorder, SIGKILL);
    while (getppid() == recorder) {
    }
    // More than the ring holds.
    static char bytes[8 << 20];
    read(open("/dev/zero", O_RDONLY), bytes, sizeof bytes);
    // A child that shares memory is killed in its turn to run, and is not reaped.
    if (fork() == 0) {
        timer_t timer;
        timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL}, &timer);
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 50000000}, NULL);
        for (;;) {
            ++*count;
        }
    }
    siginfo_t info;
    waitid(P_ALL, 0, &info, WEXITED | WNOWAIT);
    dprintf(user_stream, "finished\n");
}
END
gcc -o program program.c

# The recorder's parent becomes a program that waits for no child.
mkfifo gate
sh -c '"$@" 2>errors & exec cat gate' - "$REPRISE" record -o "$TRACE" ./program &
parent=$!
await grep -q finished errors
: >gate
wait "$parent"
check [ "$(<errors)" = $'reprise: the recorder has died; the program carries on unrecorded\nfinished' ]
check [ ! -s log ]
