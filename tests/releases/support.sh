# shellcheck shell=bash
# What the checks of a release share, beyond the harness. RELEASE is where build.sh has put the release.
#
# $REPRISE is today's executable, and $RELEASED the release's. To have a function of the harness use the release,
# call it through as_released.

RELEASED=${RELEASE:?}/build/reprise
releases=$(dirname "${BASH_SOURCE[0]}")

# Other tests must not find what a release has left in the store.
use_private_trace_directory

# as_released FUNCTION [ARGUMENT...]
as_released() {
    REPRISE=$RELEASED "$@"
}

# commands_of EXECUTABLE
commands_of() {
    "$1" --help | sed -nE '/^  /,/^$/ { /^$/q; s/^  ([a-z][a-z-]*) .*/\1/p }'
}

# flags_of EXECUTABLE [COMMAND]: a line for each flag, with its long form, `value` or `switch`, and any short form.
flags_of() {
    "$@" --help | sed -nE 's/^  ((-.), |    )(--[a-z0-9-]+)(=?).*/\3 \4switch \2/; T; s/=switch/value/; p'
}

# expect_compatible_json values|types RELEASED-NAME TODAY-NAME: see compare_json.py.
expect_compatible_json() {
    python3 -B "$releases/compare_json.py" "$1" "$WORK/$2.out" "$WORK/$3.out" ||
        fail "$3 lacks some of the JSON of $2"
}

# expect_same_description TRACE: it is sound, and today's commands say all of it that the release's do.
expect_same_description() {
    local command
    run verify "$REPRISE" verify "$1"
    expect_outcome verify exit=0
    for command in ps dump traceinfo; do
        run "released-$command" "$RELEASED" "$command" --json "$1"
        run "$command" "$REPRISE" "$command" --json "$1"
        expect_outcome "released-$command" exit=0
        expect_outcome "$command" exit=0
        expect_compatible_json values "released-$command" "$command"
    done
}

# expect_same_replay TRACE: for a trace of part of a run, where only the release's replay tells how much it holds.
expect_same_replay() {
    run released-replay "$RELEASED" replay -a "$1"
    expect_outcome released-replay exit=0
    check [ -s "$WORK/released-replay.out" ]
    run replay "$REPRISE" replay -a "$1"
    expect_outcome replay exit=0
    expect_same "$WORK/released-replay.out" "$WORK/replay.out"
}

# replay_programs 'FAMILY...' [RECORD-FLAG...]: the release records its own tests/programs/FAMILY_*, and today's
# executable replays them. Today's programs would not do, since they may need what the release lacks.
replay_programs() {
    local family source program flags count
    for family in $1; do
        count=0
        for source in "$RELEASE/source/tests/programs/$family"_*.c; do
            program=$RELEASE/build/tests/programs/$(basename "$source" .c)
            [[ -e $program ]] || program+=-O2
            echo "${program##*/} ${*:2}"
            mapfile -t flags < <(grep '^// test: ' "$source" | grep -oP ' flag=\K\S+')
            cd "$(mktemp -d "$WORK/cwd/XXXXXX")" || exit
            as_released record "${flags[@]}" "${@:2}" "$program"
            # The program needs something that this machine lacks, or that the release withholds.
            [[ $(<"$WORK/record.outcome") != exit=77 ]] || continue
            check [ -s "$WORK/record.out" ]
            expect_replay "$TRACE"
            count=$((count + 1))
        done
        ((count > 0)) || fail "the release recorded no program named ${family}_*"
    done
}
