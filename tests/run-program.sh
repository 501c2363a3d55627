#!/bin/bash
# Usage: run-program.sh BUILD NAME PROGRAM OUTCOME [--native | [--seeds=N] RECORD-FLAG...]
#
# Records and replays one of tests/programs, or with --native just runs it. With --seeds it does so
# under chaos scheduling, once for each seed from 1 to N.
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
RECORD_FLAGS=${*:5}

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

if [[ $(<"$WORK/record.outcome") == exit=77 ]]; then
    cat "$WORK/record.err"
    rm -rf "$WORK"
    exit 77
fi

expect_outcome record "$outcome"
# A check that fails in a process which nobody waits for leaves only its message.
if grep -a 'check failed' "$WORK/record.err" >&2; then
    fail "the program's own checks failed"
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
