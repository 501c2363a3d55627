#!/bin/bash
# Usage: demo.sh REPRISE EXAMPLES
#
# Shows that a program prints something new on each run, and that a replay prints what was recorded. Then
# records a program that crashes at random, and goes back from the crash to its cause: in gdb, and then
# with `reprise why`.
set -euo pipefail

reprise=$1
examples=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export _RR_TRACE_DIR=$work/traces

fail() {
    echo "$1" >&2
    exit 1
}

# show NAME COMMAND...: runs the command as if typed, and keeps its output.
show() {
    local name=$1
    shift
    printf '\n$ %s\n' "$*"
    "$@" | tee "$work/$name"
}

# debug COMMAND...: the same for a session in gdb.
debug() {
    local command words=()
    for command in "$@"; do
        words+=(-ex "echo \\n(gdb) $command\\n" -ex "$command")
    done
    printf '\n$ %s\n' "$reprise replay"
    "$reprise" replay -- -nx -batch "${words[@]}" </dev/null 2>&1 | tee "$work/session"
}

# Over half of the runs crash, so a hundred that do not mean that something else is wrong.
record_a_crash() {
    local status
    for _ in {1..100}; do
        status=0
        show crash "$reprise" record "$examples/use_after_free" || status=$?
        if ((status == 128 + $(kill -l SEGV))); then
            echo "It crashed."
            return
        fi
        ((status == 0)) || fail "The recording failed."
        echo "That run happened to work."
    done
    fail "The example never crashed."
}

show first "$examples/race"
show second "$examples/race"
show recorded "$reprise" record "$examples/race"
show replayed "$reprise" replay -a
echo
diff "$work/recorded" "$work/replayed" || fail "The replay differs from the recording."
echo "Every run differs, but the replay matches the recording byte for byte."

echo
echo "Now a program that crashes only sometimes. We record it until it does."
ulimit -c 0
record_a_crash
debug continue 'watch -l message->text' reverse-continue backtrace
echo
grep -q '^#0 .*touch ' "$work/session" || fail "gdb did not reach the line that corrupted the pointer."
echo "That line corrupted the pointer, by writing to a freed session. One command finds that, and who freed it."
show why "$reprise" why
grep -q '^use-after-free: ' "$work/why" || fail "The cause was not found."
