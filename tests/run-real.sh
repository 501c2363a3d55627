#!/bin/bash
# Usage: run-real.sh BUILD [RUNS [PATTERN]]
#
# Records and replays each of the large programs in tests/real, so many times running. Root hands them to an
# ordinary user, since servers and browsers will not run as root.
set -euo pipefail

here=$(dirname "$0")
build=$1
export RUNS=${2:-10}
pattern=${3:-.}
flags=()
((EUID != 0)) || flags=(--ordinary-user)

failures=0
matches=0
for script in "$here"/real/*.sh; do
    name=$(basename "$script" .sh)
    [[ $name =~ $pattern ]] || continue
    matches=$((matches + 1))
    started=$SECONDS
    # A script that is a whole suite in itself says how often it runs.
    runs=$(sed -n 's/^# runs: //p' "$script")
    status=0
    "$here/run-scenario.sh" "$build" "real-$name" "$script" "${flags[@]}" || status=$?
    case $status in
    0) result="${runs:-$RUNS} runs passed" ;;
    77) result=skipped ;;
    *) result=FAILED failures=$((failures + 1)) ;;
    esac
    printf '%-12s %-16s %5d s\n' "$name" "$result" $((SECONDS - started))
done
if ((matches == 0)); then
    echo "No program matches '$pattern'." >&2
    exit 2
fi
((failures == 0))
