# shellcheck shell=bash
# A time-out leaves a trace that ends in the hang. Neither that nor Ctrl-C leaves a process.

cat >stuck.c <<'END'
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile long laps;
static pthread_barrier_t started;

static void spin_for_ever(void) {
    for (;;) {
        laps += laps < 1000;
    }
}

static void *spinner(void *unused) {
    pthread_barrier_wait(&started);
    spin_for_ever();
    return unused;
}

static void wait_for_ever(pthread_t thread) {
    pthread_join(thread, NULL);
}

// Notes its own pid, and that of a daemon which only SIGKILL ends.
int main(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    FILE *pids = fopen("pids", "a");
    pid_t daemon = fork();
    if (daemon == 0) {
        setsid();
        pause();
    }
    fprintf(pids, "%d\n%d\n", getpid(), daemon);
    fclose(pids);
    pthread_t thread;
    pthread_barrier_init(&started, NULL, 2);
    pthread_create(&thread, NULL, spinner, NULL);
    pthread_barrier_wait(&started);
    puts("stuck");
    fflush(stdout);
    wait_for_ever(thread);
}
END
gcc -g -pthread -o stuck stuck.c

expect_nothing_left() {
    local pid
    check [ -s pids ]
    while read -r pid; do
        check [ ! -e "/proc/$pid" ]
    done <pids
    check [ -z "$(find "$WORK" -name '.hunt-*')" ]
    rm pids
}

run hunt "$REPRISE" hunt --jobs 1 --timeout 2.5 -o "$TRACE" ./stuck
expect_outcome hunt exit=1
expect_line hunt 'timed out after 2.5 s'
expect_nothing_left
expect_replayed_text stuck "$TRACE"
run gdb "$REPRISE" replay -e "$TRACE" -- -nx -batch -ex 'thread apply all bt'
expect_line gdb '^#0 .*spin_for_ever'
expect_line gdb '^#[1-9] .*wait_for_ever'
rm -r "$TRACE"

has_two_runs() {
    (($(wc -l <pids) == 4))
}

{
    await has_two_runs
    printf '\003'
    await test -s "$WORK/hunt.outcome"
} | on_terminal "$TOOLS/outcome" "$WORK/hunt.outcome" "$REPRISE" hunt --jobs 2 -o "$TRACE" ./stuck >screen
expect_outcome hunt signal=INT
check grep -q Interrupted screen
check [ ! -e "$TRACE" ]
expect_nothing_left

# The runs clean up by themselves after a hunt that is killed outright.
# shellcheck disable=SC2016 # The inner shell expands it.
"$REPRISE" hunt --jobs 2 -o "$TRACE" sh -c 'sleep 1000 & printf "%s\n" $$ $! >>pids; wait' &
await has_two_runs
kill -KILL $!
is_tidy() {
    [[ -z $(find "$WORK" -name '.hunt-*') ]]
}
await is_tidy
expect_nothing_left

# A run that passes leaves no process either.
run hunt "$REPRISE" hunt --runs 2 sh -c 'setsid sleep 1000 & echo $! >>pids'
expect_outcome hunt exit=0
expect_nothing_left
