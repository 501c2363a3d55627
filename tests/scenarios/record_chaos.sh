# shellcheck shell=bash
# The seed is kept, and settles the layout of memory and the number of cores. The flags that shape the schedule do.

cat >layout.c <<'END'
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    printf("%p %p %p %d\n", (void *)&cores, malloc(1), (void *)stdout->_lock, CPU_COUNT(&cores));
}
END
gcc -o layout layout.c

# seed_of TRACE
seed_of() {
    "$REPRISE" traceinfo "$1" | python3 -c 'import json, sys; print(json.load(sys.stdin)["chaos_seed"])'
}

for seed in 0 1 2 3 4 5 6 9223372036854775807; do
    record -h --seed "$seed" ./layout
    expect_outcome record exit=0
    cat "$WORK/record.out" >>layouts
done
expect_replay "$TRACE"
check [ "$(seed_of "$TRACE")" = "$seed" ]
# The stack, the heap, the libraries and the cores.
for column in 1 2 3 4; do
    if ((column < 4 || $(nproc) > 1)); then
        check [ "$(cut -d ' ' -f "$column" layouts | sort -u | wc -l)" -gt 1 ]
    fi
done

round_trip exit=0 --chaos ./layout
cp "$WORK/record.out" first
record --chaos --seed="$(seed_of "$TRACE")" ./layout
expect_same first "$WORK/record.out"

record --chaos --num-cores=7 ./layout
expect_line record ' 7$'

record ./layout
check [ "$(seed_of "$TRACE")" = None ]

for flags in '--seed=1' '--chaos --seed=-1' '--chaos --seed=9223372036854775808' '--chaos --seed=one'; do
    # shellcheck disable=SC2086 # They are several words.
    record $flags ./layout
    expect_complaint record exit=2
    check [ ! -e "$TRACE" ]
done

cat >schedule.c <<'END'
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* Each access invites a breakpoint, which is a hlt. */
__asm__(".text; .type add, @function; add: .rept 32; incl (%rdi); .endr; ret; .size add, . - add");
void add(int *);
static volatile int has_seen_breakpoint, switches;
static void *volatile running;

/* Runs for 20 ms of its own processor time, however busy the machine is. */
static void *work(void *name) {
    for (struct timespec used = {0}; used.tv_nsec < 20000000; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used)) {
        for (int lap = 0, word = 0; lap < 1000; lap++) {
            has_seen_breakpoint |= memchr(add, 0xf4, 64) != NULL;
            add(&word);
        }
        switches += running != name;
        running = name;
    }
    return NULL;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, "second");
    work("first");
    pthread_join(thread, NULL);
    printf("%d %d\n", has_seen_breakpoint, switches);
}
END
gcc -O1 -pthread -o schedule schedule.c

# breakpoints_seen [FLAG...]: in how many of a dozen runs the program found one in its code.
breakpoints_seen() {
    for seed in {1..12}; do
        record --chaos --seed="$seed" "$@" ./schedule
        expect_outcome record exit=0
        cat "$WORK/record.out"
    done | awk '{ sum += $1 } END { print sum }'
}
check [ "$(breakpoints_seen)" -gt 0 ]
check [ "$(breakpoints_seen --without breakpoints)" = 0 ]

# In a slice of a minute each thread finishes its work in one turn, where the usual slice would give it five.
round_trip exit=0 --time-slice 60000000 ./schedule
expect_line replay '^0 2$'
