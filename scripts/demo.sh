#!/bin/bash
# Usage: demo.sh REPRISE PROGRAM
#
# Shows that PROGRAM prints something new on each run, and that a replay prints what was recorded.
set -euo pipefail

reprise=$1
program=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export _RR_TRACE_DIR=$work/traces

# show NAME COMMAND...: runs the command as if typed, and keeps its output.
show() {
    local name=$1
    shift
    printf '\n$ %s\n' "$*"
    "$@" | tee "$work/$name"
}

show first "$program"
show second "$program"
show recorded "$reprise" record "$program"
show replayed "$reprise" replay -a

echo
if ! diff "$work/recorded" "$work/replayed"; then
    echo "The replay differs from the recording." >&2
    exit 1
fi
echo "Every run differs, but the replay matches the recording byte for byte."
