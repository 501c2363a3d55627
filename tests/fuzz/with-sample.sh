#!/bin/bash
# Usage: with-sample.sh BUILD COMMAND...
#
# Runs a fuzz target with a fresh recording of the sample program, and the other files that seeds are made of.
set -euo pipefail

# Each input is written to a file, which is far quicker in memory.
work=$(mktemp -d --tmpdir=/dev/shm 2>/dev/null || mktemp -d)
trap 'rm -rf "$work"' EXIT
export FUZZ_SAMPLE=$work/sample TMPDIR=$work

env -i _RR_TRACE_DIR="$work" "$1/reprise" record -o "$FUZZ_SAMPLE" "$1/tests/fuzz/sample" >/dev/null
window=$FUZZ_SAMPLE.window
env -i _RR_TRACE_DIR="$work" "$1/reprise" record -o "$window" --keep-last 64M --snapshot-interval 20ms \
    "$1/tests/fuzz/sample" "$window/events-3" >/dev/null
rm "$window/events-1"
cp "$window/pages" "$FUZZ_SAMPLE"
tar -cf "$FUZZ_SAMPLE.tar" --blocking-factor=1 -C "$work" sample/version sample/events
objcopy --strip-debug --add-gnu-debuglink="$FUZZ_SAMPLE/version" "$1/tests/fuzz/libsample_library.so" "$FUZZ_SAMPLE.so"
export FUZZ_FIXTURES=$1/tests/symbols/fixtures
"${@:2}"
