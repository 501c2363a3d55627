# shellcheck shell=bash
# The recorder's Nth write fails, its disk fills there, or it is killed before its Nth syscall. The program either
# never starts or runs as it should, with at most one warning. What is left is never damaged: it is a whole
# trace, or one that was cut short, and it replays a beginning of the run. `make test-faults` tries every N.

use_private_trace_directory
cat >program <<'END'
echo first
head -c 300000 /dev/urandom | cksum
grep SigBlk /proc/self/status
echo last
exit 7
END

# What a later recording takes from the store must be sound too.
check_store() {
    round_trip exit=7 sh program
}

check_program() {
    if [[ -s $WORK/record.out ]]; then
        check [ "$(sed 's/^[0-9]* 300000$/sum/' "$WORK/record.out")" = "$(printf 'first\nsum\n%s\nlast' "$(grep SigBlk /proc/self/status)")" ]
        [[ $1 == kill ]] || expect_outcome record exit=7
    elif [[ $1 != kill ]]; then
        check grep -qxE 'exit=(69|73)' "$WORK/record.outcome"
        check [ ! -e "$TRACE" ]
    fi
    if (($(wc -l <"$WORK/record.err") > 1)) || grep -qv '^reprise: ' "$WORK/record.err"; then
        fail "more than one warning: $(<"$WORK/record.err")"
    fi
}

check_trace() {
    run verify "$REPRISE" verify "$TRACE"
    run replay "$REPRISE" replay -a "$TRACE"
    if [[ $(<"$WORK/verify.outcome") == exit=0 ]]; then
        expect_outcome replay exit=0
        expect_same "$WORK/record.out" "$WORK/replay.out"
        return
    fi
    [[ $1 == kill ]] || check grep -q '^reprise: cannot' "$WORK/record.err"
    expect_cut_short verify replay
    cut_traces=$((cut_traces + 1))
    check cmp -n "$(stat -c %s "$WORK/replay.out")" "$WORK/replay.out" "$WORK/record.out"
}

# try_each MODE STEP
try_each() {
    local number cut_traces=0
    for ((number = 1; ; number += $2)); do
        echo "$1 $number"
        rm -rf "$TRACE" "$_RR_TRACE_DIR" struck
        run record "$TOOLS/sabotage" "$1" "$number" struck "$REPRISE" record -o "$TRACE" sh program
        [[ -e struck ]] || break
        check_program "$1"
        [[ ! -s $WORK/record.out ]] || check_trace "$1"
        [[ -z ${STEP-} ]] || check_store
    done
    check [ "$number" -gt 20 ]
    # Faults that all struck before the program started would have tried nothing.
    check [ "$cut_traces" -gt 0 ]
    expect_outcome record exit=7
    expect_replay "$TRACE"
}

try_each fail "${STEP:-7}"
try_each fill "${STEP:-5}"
try_each kill "${KILL_STEP:-53}"
