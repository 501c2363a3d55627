#!/bin/bash
# Usage: run.sh BUILD
#
# Builds the targets with libFuzzer and runs each for FUZZ_SECONDS (60). FUZZ_TARGETS picks some by name. What
# they learn, and any input that fails, stays in BUILD/fuzz.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
read -ra targets <<<"${FUZZ_TARGETS:-trace elf symbols expression packets session replay channel}"

cmake -S "$here/../.." -B "$build/fuzz" -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=RelWithDebInfo \
    -DCMAKE_PREFIX_PATH="$build/zydis" \
    -DFUZZ_IMAGES="$build/generated" >/dev/null
cmake --build "$build/fuzz" --parallel "$(nproc)" --target "${targets[@]/#/fuzz_}"

for target in "${targets[@]}"; do
    corpus=$build/fuzz/corpus/$target
    log=$build/fuzz/$target.log
    mkdir -p "$corpus"
    "$here/with-sample.sh" "$build" "$build/tests/fuzz/seeded_$target" "$corpus/"
    if ! "$here/with-sample.sh" "$build" "$build/fuzz/fuzz_$target" "$corpus" -max_total_time="${FUZZ_SECONDS:-60}" \
        -timeout=30 -close_fd_mask=3 -artifact_prefix="$build/fuzz/$target-" >"$log" 2>&1; then
        tail -n 60 "$log" >&2
        exit 1
    fi
    echo "$target: $(tail -n 1 "$log")"
done
