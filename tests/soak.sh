#!/bin/bash
# Usage: soak.sh [--fixed-seeds] BUILD [RUNS [PATTERN]]
#
# Records and replays the thread, signal and memory tests over and over, with a very short time slice and
# every core busy, to reach interleavings that one run seldom does. Each also runs under chaos scheduling, as
# NAME.chaos, with a new seed every time. A failed run keeps its trace, and that has the seed.
# With --fixed-seeds, the Nth run has seed N, so that one commit is always put to the same trials.
# First, real services are attached to and released, 100 times unless RUNS says otherwise.
set -euo pipefail

has_fixed_seeds=false
if [[ $1 == --fixed-seeds ]]; then
    has_fixed_seeds=true
    shift
fi
build=$(realpath "$1")
runs=${2:-200}
pattern=${3:-.}
runner=$(dirname "$0")/run-program.sh
work=$build/tests/work
hang_seconds=120
cores=$(nproc)

mapfile -t tests < <(awk -v pattern="$pattern" '$1 ~ pattern' "$build/tests/soak.list")
if [[ attach_services =~ $pattern ]]; then
    if ! PATH=/usr/bin:/bin command -v node >/dev/null; then
        echo "attach_services needs node, in /usr/bin." >&2
        exit 1
    fi
    RUNS=${2:-100} "$(dirname "$0")/run-scenario.sh" "$build" attach_services.soak \
        "$(dirname "$0")/scenarios/attach_services.sh"
    echo "attach_services: python3, node and redis-server were each attached to ${2:-100} times."
    ((${#tests[@]} > 0)) || exit 0
elif ((${#tests[@]} == 0)); then
    echo "No test matches '$pattern'." >&2
    exit 2
fi

mkdir -p "$work/soak"
kept=$(mktemp -d "$work/soak/XXXXXX")

# A worker on each core is the others' load, and this loop takes whatever they leave. It also ends by itself
# if this script is killed outright.
nice -n 19 bash -c "while kill -0 $$ 2>/dev/null; do :; done" &
busy=$!
workers=()
trap 'kill $busy "${workers[@]}" 2>/dev/null; rm -rf "$build/tests/traces"; rmdir --ignore-fail-on-non-empty "$kept"' EXIT

# work FIRST NAME PROGRAM OUTCOME [FLAG...]: does every Nth run from FIRST, and keeps the log of one that goes
# wrong. timeout ends a run's whole process group, which Ctrl-C does not reach.
work() {
    local run name status seed=() running=
    trap 'kill $running 2>/dev/null; exit' TERM
    for ((run = $1; run <= runs; run += cores)); do
        name=$2.$run
        status=0
        if "$has_fixed_seeds" && [[ $2 == *.chaos ]]; then
            seed=(--seed="$run")
        fi
        timeout --kill-after=5 "$hang_seconds" "$runner" "$build" "${kept#"$work/"}/$name" \
            "$build/tests/programs/$3" "${@:4}" "${seed[@]}" --time-slice=200 >"$kept/$name.log" 2>&1 &
        running=$!
        wait "$running" || status=$?
        case $status in
        0) rm "$kept/$name.log" ;;
        77) mv "$kept/$name.log" "$kept/$name.skipped" ;;
        124 | 137) mv "$kept/$name.log" "$kept/$name.hung" ;;
        *) mv "$kept/$name.log" "$kept/$name.failed" ;;
        esac
    done
}

shopt -s nullglob
for test in "${tests[@]}"; do
    read -ra words <<<"$test"
    started=$SECONDS
    for ((first = 1; first <= cores; first++)); do
        work "$first" "${words[@]}" &
        workers+=($!)
    done
    # A worker that dies has left runs undone, and `wait` reports on only one.
    for worker in "${workers[@]}"; do
        wait "$worker"
    done
    workers=()
    failed=("$kept/${words[0]}".*.failed)
    hung=("$kept/${words[0]}".*.hung)
    skipped=("$kept/${words[0]}".*.skipped)
    rm -f "${skipped[@]}"
    printf '%-50s %4d runs %4d failed %4d hung %4d skipped %5d s\n' "${words[0]}" "$runs" "${#failed[@]}" \
        "${#hung[@]}" "${#skipped[@]}" $((SECONDS - started))
done

wrong=("$kept"/*.failed "$kept"/*.hung)
echo "${#tests[@]} tests, $runs runs each: ${#wrong[@]} runs went wrong."
if ((${#wrong[@]} > 0)); then
    printf '%s\n' "${wrong[@]}"
    exit 1
fi
