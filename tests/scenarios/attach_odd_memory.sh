# shellcheck shell=bash disable=SC2154 # The harness sets $service.
# A snapshot holds the pages beyond a guard region, sealed ones and those of a mapping that has grown. A process
# that locks its future memory goes on doing so, and does not lock the recorder's.

# record_answers NAME: the answers to two requests replay.
record_answers() {
    attach recorder "$service"
    ask "$1-first"
    ask "$1-second"
    detach recorder INT
    expect_partial_replay "$TRACE" service.out
    expect_same <(grep "^$1-" service.out) "$WORK/replay.out"
}

start_service "$TOOLS/odd_memory"
ask seal
record_answers plain

ask lock
record_answers held
ask after
stop_service
run locking tail -n 4 service.out
check [ "$(cut -d, -f2,3 "$WORK/locking.out" | sort -u)" = " new memory locked, 32 kB locked" ]
