# shellcheck shell=bash disable=SC2154 # The harness sets $service and $recorder.
# A running process is recorded for a while, and left as it was, however the recording ends.

# All that a recording changes and /proc shows: signals, affinity, timers, the recorder's memory and code.
describe() {
    local range permissions name start
    grep -hE '^(SigBlk|SigIgn|SigCgt|SigPnd|Cpus_allowed|TracerPid):' "/proc/$1/status"
    cat "/proc/$1"/task/*/status | grep -E '^Cpus_allowed:' | sort -u
    cat "/proc/$1/timers" 2>/dev/null || true
    while read -r range permissions _ _ _ name; do
        if [[ $range == 7e[89a-c]* || $permissions == *x* ]]; then
            echo "$range $permissions $name"
        fi
        start=$((16#${range%-*}))
        if [[ $permissions == r-x* && $name == /* ]]; then
            dd if="/proc/$1/mem" bs=4096 skip=$((start / 4096)) count=$(((16#${range#*-} - start) / 4096)) \
                status=none | cksum
        fi
    done <"/proc/$1/maps"
}

expect_as_before() {
    ask "$1"
    describe "$service" >after
    expect_same before after
    check [ "$(grep -o 'rseq [a-z]*' service.out | sed -n '1p; $p' | uniq | wc -l)" = 1 ]
}

start_service "$TOOLS/service"
ask first
describe "$service" >before

for signal in INT TERM; do
    attach recorder "$service"
    ask "bind-$signal"
    ask "again-$signal"
    # Finding none of the recorder's memory afterwards means something only if this is where it was.
    check grep -q '^7e[89a-c]' <(describe "$service")
    detach recorder "$signal"
    expect_as_before "after-$signal"
    expect_partial_replay "$TRACE" service.out
    grep -E "^(bind|again)-$signal" service.out >expected
    expect_same expected "$WORK/replay.out"
    check "$REPRISE" verify "$TRACE"
done

rm -rf "$TRACE"
run timed "$REPRISE" record -o "$TRACE" --attach "$service" --duration 0.05 7>&-
expect_outcome timed exit=0
expect_mention timed "recording process $service"
expect_as_before timed
expect_partial_replay "$TRACE" service.out

# Children are recorded, and released too.
attach recorder "$service" --keep-last 64M --snapshot-interval 20ms
ask exec
ask fork
detach recorder TERM
expect_as_before children
child=$(sed -n 's/^fork:.* child //p' service.out)
check [ "$(grep -c '^7e[89a-c]' "/proc/$child/maps")" = 0 ]
expect_partial_replay "$TRACE" service.out
expect_line replay '^child [0-9]+$'
expect_later_starts "$TRACE" service.out

# A limit that it sets meanwhile is what it asked for, then and after the next attachment.
for request in limit limited; do
    attach recorder "$service"
    ask "$request"
    detach recorder TERM
    check grep -qE "^Max address space +$((400 << 30)) +$((500 << 30)) " "/proc/$service/limits"
done

# With its recorder killed the process frees itself, and the next attachment clears up.
attach recorder "$service"
kill -KILL "$recorder"
wait "$recorder" || true
ask orphaned
attach recorder "$service"
detach recorder TERM
expect_as_before adopted

# A recording ends by itself with the process.
attach recorder "$service" --keep-on-failure
echo crash >&7
wait "$recorder"
check grep -q 'trace is kept' "$WORK/recorder.err"
expect_partial_replay "$TRACE" service.out
run list "$REPRISE" ps "$TRACE"
expect_line list "^$service	--	-11	"
