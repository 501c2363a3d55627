#!/bin/bash
# Usage: soak.sh BUILD [RUNS [PATTERN]]
#
# Records and replays the thread, signal and memory tests over and over, with a very short time slice and
# a core kept busy, to reach interleavings that one run seldom does. A failed run keeps its trace.
set -euo pipefail

build=$(realpath "$1")
runs=${2:-200}
pattern=${3:-.}
runner=$(dirname "$0")/run-program.sh
work=$build/tests/work
hang_seconds=120

mapfile -t tests < <(awk -v pattern="$pattern" '$1 ~ pattern' "$build/tests/soak.list")
if ((${#tests[@]} == 0)); then
    echo "No test matches '$pattern'." >&2
    exit 2
fi

mkdir -p "$work/soak"
kept=$(mktemp -d "$work/soak/XXXXXX")

# The loop also ends by itself if this script is killed outright.
(while kill -0 $$ 2>/dev/null; do :; done) &
busy=$!
running=
trap 'kill $busy $running 2>/dev/null; rm -rf "$build/tests/traces"; rmdir --ignore-fail-on-non-empty "$kept"' EXIT

# soak_once NAME PROGRAM OUTCOME [FLAG...]: timeout ends the run's whole process group. It runs in the
# background so that Ctrl-C, which that group does not get, reaches the trap at once.
soak_once() {
    local status=0
    timeout --kill-after=5 "$hang_seconds" "$runner" "$build" "${kept#"$work/"}/$1" \
        "$build/tests/programs/$2" "${@:3}" --time-slice=200 >"$kept/$1.log" 2>&1 &
    running=$!
    wait "$running" || status=$?
    running=
    return "$status"
}

failures=()
for test in "${tests[@]}"; do
    read -ra words <<<"$test"
    declare -A tally=([passed]=0 [skipped]=0 [hung]=0 [failed]=0)
    started=$SECONDS
    for ((run = 1; run <= runs; run++)); do
        name=${words[0]}.$run
        status=0
        soak_once "$name" "${words[@]:1}" || status=$?
        case $status in
        0) result=passed ;;
        77) result=skipped ;;
        124 | 137) result=hung ;;
        *) result=failed ;;
        esac
        tally[$result]=$((tally[$result] + 1))
        if [[ $result == passed || $result == skipped ]]; then
            rm "$kept/$name.log"
        else
            failures+=("$result: $kept/$name")
        fi
    done
    printf '%-50s %4d passed %4d failed %4d hung %4d skipped %5d s\n' "${words[0]}" \
        "${tally[passed]}" "${tally[failed]}" "${tally[hung]}" "${tally[skipped]}" $((SECONDS - started))
done

echo "${#tests[@]} tests, $runs runs each: ${#failures[@]} runs went wrong."
if ((${#failures[@]} > 0)); then
    printf '%s\n' "${failures[@]}"
    exit 1
fi
