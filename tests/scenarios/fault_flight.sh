# shellcheck shell=bash disable=SC2154 # The harness sets $service.
# The faults of fault_recording.sh strike a flight recorder as it takes snapshots and drops epochs, a recorder that
# has attached, and `save`. The program never notices, and what is left is whole or cut short, never damaged.

use_private_trace_directory
cat >program <<'END'
for lap in 1 2 3 4 5 6 7 8; do
    echo "lap $lap $RANDOM"
    read -rt 0.025 <>silence
done
exit 7
END
mkfifo silence

# check_remains TRACE OUTPUT
check_remains() {
    run verify "$REPRISE" verify "$1"
    if [[ $(<"$WORK/verify.outcome") == exit=0 ]]; then
        expect_partial_replay "$1" "$2"
        return
    fi
    run replay "$REPRISE" replay -a "$1"
    expect_cut_short verify replay
    check [ "$(grep -cavxFf "$2" "$WORK/replay.out")" = 0 ]
}

# strike MODE NUMBER WORD...: runs Reprise. Fails if it ended before the fault.
strike() {
    echo "$*"
    rm -rf "$TRACE" struck
    run record "$TOOLS/sabotage" "$1" "$2" struck "$REPRISE" "${@:3}" 7>&-
    [[ -e struck ]]
}

# try_flight MODE STEP
try_flight() {
    local number started=0
    for ((number = 1; ; number += $2)); do
        strike "$1" "$number" record -o "$TRACE" --keep-last 100ms --snapshot-interval 30ms bash program || break
        check [ "$(wc -l <"$WORK/record.err")" -le 1 ]
        [[ -s $WORK/record.out ]] || continue
        started=$((started + 1))
        check [ "$(cut -d' ' -f2 "$WORK/record.out" | tr -d '\n')" = 12345678 ]
        [[ $1 == kill ]] || expect_outcome record exit=7
        check_remains "$TRACE" "$WORK/record.out"
    done
    check [ "$number" -gt 10 ]
    # Faults that all struck before the program started would have tried nothing.
    check [ "$started" -gt 0 ]
}

# try_attaching MODE STEP
try_attaching() {
    local number
    for ((number = 1; ; number += $2)); do
        strike "$1" "$number" record -o "$TRACE" --attach "$service" --duration 10ms || break
        ask "$1-$number"
        check [ "$(grep -c '^7e[89a-c]' "/proc/$service/maps")" = 0 ]
        [[ $(<"$WORK/record.outcome") == exit=0 ]] || check grep -q '^reprise: cannot' "$WORK/record.err"
        [[ ! -e $TRACE ]] || check_remains "$TRACE" service.out
    done
    check [ "$number" -gt 5 ]
}

# try_saving MODE STEP
try_saving() {
    local number
    for ((number = 1; ; number += $2)); do
        strike "$1" "$number" save "$service" -o "$TRACE" || break
        ask "$1-$number"
        if [[ $(<"$WORK/record.outcome") == exit=0 ]]; then
            expect_partial_replay "$TRACE" service.out
        elif [[ $1 != kill ]]; then
            expect_complaint record exit=73
            check [ ! -e "$TRACE" ]
        elif [[ -e $TRACE/version ]]; then
            check_remains "$TRACE" service.out
        fi
    done
    check [ "$number" -gt 5 ]
}

try_flight fail "${STEP:-11}"
try_flight fill "${STEP:-7}"
try_flight kill "${KILL_STEP:-173}"

start_service "$TOOLS/service" calm
ask first
try_attaching fail "${STEP:-5}"
try_attaching fill "${STEP:-4}"
stop_service

start_service "$REPRISE" record -o running --keep-last 100ms "$TOOLS/service" calm
ask first
try_saving fail "${STEP:-5}"
try_saving fill "${STEP:-4}"
try_saving kill "${KILL_STEP:-37}"
stop_service
expect_partial_replay running service.out
