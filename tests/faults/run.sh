#!/bin/bash
# Usage: run.sh [--slice] BUILD
#
# Runs the scenarios that inject faults, at every point and not just at the few that `make test` tries. A slice
# tries every point of packing, every second write of a recording, and more cuts than `make test`.
set -euo pipefail

tests=$(dirname "$0")/..
build=${*: -1}

# try SCENARIO SETTING...
try() {
    local log=$build/tests/$1.log started=$SECONDS
    if ! env "${@:2}" "$tests/run-scenario.sh" "$build" "$1.exhaustive" "$tests/scenarios/$1.sh" >"$log" 2>&1; then
        tail -n 20 "$log" >&2
        exit 1
    fi
    printf '%-20s passed %5d s\n' "$1" $((SECONDS - started))
}

if [[ $1 == --slice ]]; then
    try fault_cuts DENSITY=3
    try fault_packing STEP=1
    try fault_recording STEP=2 KILL_STEP=47
    try trace_concurrency ROUNDS=12
else
    for script in "$tests"/scenarios/{fault_*,trace_concurrency}.sh; do
        try "$(basename "$script" .sh)" STEP=1 KILL_STEP=1 DENSITY=100 ROUNDS=100
    done
fi
