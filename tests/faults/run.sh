#!/bin/bash
# Usage: run.sh BUILD
#
# Runs the scenarios that inject faults, at every point and not just at the few that `make test` tries.
set -euo pipefail

tests=$(dirname "$0")/..
export STEP=1 DENSITY=100 ROUNDS=100
for script in "$tests"/scenarios/{fault_*,trace_concurrency}.sh; do
    name=$(basename "$script" .sh)
    log=$1/tests/$name.log
    if ! "$tests/run-scenario.sh" "$1" "$name.exhaustive" "$script" >"$log" 2>&1; then
        tail -n 20 "$log" >&2
        exit 1
    fi
    echo "$name: passed"
done
