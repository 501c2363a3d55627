# shellcheck shell=bash
# The seed is kept, and settles the layout of memory and the number of cores.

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

record --chaos ./layout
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
