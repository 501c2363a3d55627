#!/bin/bash
# Usage: against-gdb.sh PROBE FIXTURE FUNCTION...
#
# Compares stacks, and the breakpoints at these functions and at the fixture's marked lines, with gdb's.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
unset DEBUGINFOD_URLS
lines=
if [[ $2 != */classes* && $2 != */bare ]]; then
    lines=$(grep -n '/\* :' "$here/fixture.c" | sed 's/:.*//; s/^/fixture.c:/')
fi
output=$(PROBE=$1 FUNCTIONS=${*:3} SOURCE_LINES=$lines STOP_AT=leaf STEPS=20 \
    gdb -q -nx -batch -x "$here/compare_stacks.py" "$2" 2>&1) || true
if ! grep -qE '^COMPARED [0-9]{3,} stacks, 0 differences, probe 0$' <<<"$output"; then
    tail -n 40 <<<"$output"
    exit 1
fi
