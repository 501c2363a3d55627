# shellcheck shell=bash disable=SC2154 # The harness sets $service and $recorder.
# Whatever keeps an attachment from working is named, and the process goes on untouched.

# refused STATUS PATTERN FLAG...
refused() {
    run refusal "$REPRISE" record -o refused "${@:3}" 7>&-
    expect_complaint refusal "exit=$1"
    grep -qE -- "$2" "$WORK/refusal.err" || fail "'$(<"$WORK/refusal.err")' does not match $2"
    check [ ! -e refused ]
}

refused 2 'takes a number' --attach nobody
refused 2 'no command' --attach 1 true
refused 2 'add --attach' --duration 5 true
refused 2 'takes a time' --attach 1 --duration soon
refused 2 'no --env' --attach 1 --env A=B
refused 2 'no --attach' --attach 1 --chaos
refused 2 'takes a size' --keep-last 100 true
refused 2 'megabytes or minutes' --keep-last 5m true
refused 2 'too small' --keep-last 64K true
refused 2 'give them no --no-snapshots' --no-snapshots --snapshot-interval 1s true
refused 69 'no process' --attach 2147483647

# untouched: it answers, and has none of the recorder's memory.
untouched() {
    ask "after-$1"
    check [ "$(grep -c '^7e[89a-c]' "/proc/$service/maps")" = 0 ]
}

start_service "$TOOLS/service"
ask first
refused 69 'is a thread' --attach "$(find "/proc/$service/task" -mindepth 1 -maxdepth 1 -printf '%f\n' | grep -vx "$service" | tail -n 1)"

kill -STOP "$service"
await grep -q '^State:.T' "/proc/$service/status"
refused 69 'is stopped' --attach "$service"
kill -KILL "$service"

start_service "$TOOLS/service"
ask first
run denied "$TOOLS/deny" ptrace "$REPRISE" record -o refused --attach "$service" 7>&-
expect_complaint denied exit=69
check grep -q 'no permission.*kernel.yama.ptrace_scope' "$WORK/denied.err"
untouched permission

# This one fails half way, when the process turns out to have no room for the recorder.
prlimit --pid "$service" --as=4000000000:
refused 69 'cannot reserve addresses.*ulimit -v' --attach "$service"
untouched limit
prlimit --pid "$service" --as=unlimited: --data=$((($(awk '/^VmData/ { print $2 }' "/proc/$service/status") + 20000) * 1024)):
refused 69 'cannot map memory' --attach "$service"
untouched data
prlimit --pid "$service" --data=unlimited:

attach recorder "$service"
refused 69 'already being recorded' --attach "$service"
ask recorded
detach recorder TERM
untouched recorded

gdb -nx -batch -p "$service" -ex 'shell touch traced; while [ -e traced ]; do sleep 0.02; done' >/dev/null 2>&1 7>&- &
debugger=$!
await test -e traced
refused 69 "already traced by process $debugger" --attach "$service"
kill -KILL "$service"
rm traced
wait "$debugger" || true

# Linux shows a filter only to the real root, with CAP_SYS_ADMIN and no filter of its own, and only if it was built
# for checkpoint and restore.
may_read_filters() {
    ((16#$(awk '/^CapEff/ { print $2 }' /proc/self/status) >> 21 & 1)) && grep -q '^Seccomp:.0' /proc/self/status &&
        grep -q 4294967295 /proc/self/uid_map && [[ -e /proc/sys/kernel/ns_last_pid ]]
}

start_service "$TOOLS/service" forbid-timers
ask first
if may_read_filters; then
    refused 69 'seccomp filter that forbids timer_create' --attach "$service"
else
    refused 69 'seccomp filter that cannot be examined' --attach "$service"
fi
untouched filter
stop_service

if may_read_filters; then
    start_service "$TOOLS/service" harmless-filter
    ask first
    attach recorder "$service"
    ask filtered
    detach recorder TERM
    stop_service
fi

run ring "$TOOLS/service" io_uring
if [[ $(<"$WORK/ring.outcome") != exit=77 ]]; then
    start_service "$TOOLS/service" io_uring
    ask first
    refused 69 'uses io_uring' --attach "$service"
    untouched ring
    stop_service
fi

start_service python3 -c 'import sys; held = b"x" * (20 << 20); print("first:", flush=True); sys.stdin.read()'
ask first
refused 69 'too small for one snapshot' --attach "$service" --keep-last 8M
stop_service
