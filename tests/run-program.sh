#!/bin/bash
# Usage: run-program.sh BUILD NAME PROGRAM OUTCOME [--native | [--seeds=N] [--unrecorded-child] RECORD-FLAG...]
#
# Records and replays one of tests/programs, or with --native just runs it. With --seeds it does so
# under chaos scheduling, once for each seed from 1 to N. With --unrecorded-child the recorder must warn
# that it has left a process out, and otherwise it must not.
set -euo pipefail

if [[ ${5-} == --seeds=* ]]; then
    for ((seed = 1; seed <= ${5#*=}; seed++)); do
        echo "Seed $seed"
        "$0" "${@:1:4}" --chaos --seed="$seed" "${@:6}"
    done
    exit
fi

support=$(realpath "$(dirname "$0")/support")
program=$(realpath "$3")
outcome=$4
flags=${*:5}
RECORD_FLAGS=${flags/--unrecorded-child/}

# shellcheck source=tests/support/build-tree.sh
source "$support/build-tree.sh"
use_build_tree "$1" "$2"
# shellcheck source=tests/support/harness.sh
source "$support/harness.sh"

if [[ $RECORD_FLAGS == --native ]]; then
    run record "$program" </dev/null
else
    record "$program" </dev/null
fi

# A check that fails in a process which nobody waits for leaves only its message.
if grep -a 'check failed' "$WORK/record.err" >&2; then
    fail "the program's own checks failed"
fi

# The machine is to blame for what the program misses only if the program misses it unrecorded too.
if [[ $(<"$WORK/record.outcome") == exit=77 ]]; then
    mkdir "$WORK/native"
    cd "$WORK/native"
    run native "$program" </dev/null
    reason=$(grep -a '^Skipped: ' "$WORK/record.err") || fail "the program exited with 77, and gave no reason"
    if [[ $(<"$WORK/native.outcome") != exit=77 ]] || ! grep -aqxF "$reason" "$WORK/native.err"; then
        fail "only when it is recorded does the program say: $reason"
    fi
    rm -rf "$WORK"
    skip "${reason#Skipped: }"
fi

expect_outcome record "$outcome"
expect_modes "$TRACE"
if [[ $flags == *--unrecorded-child* ]]; then
    expect_mention record unrecorded
else
    expect_all_recorded
fi
[[ -s $WORK/record.out ]] || fail "the program printed nothing that a replay could get wrong"
if [[ $RECORD_FLAGS == *--keep-last* && ! -e $TRACE/events-1 ]]; then
    expect_partial_replay "$TRACE" "$WORK/record.out"
elif [[ $RECORD_FLAGS != --native ]]; then
    expect_replay "$TRACE"
fi
if [[ $RECORD_FLAGS == *--keep-last* ]]; then
    expect_later_starts "$TRACE" "$WORK/record.out"
fi
rm -rf "$WORK"
