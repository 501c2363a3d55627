#!/bin/bash
# Usage: lint.sh BUILD [FLAG...]
#
# Runs every linter, even after one fails. The flags compile the programs that CMake does not build.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
source scripts/sources.sh

build=$1
shift
failed=()

# stage NAME COMMAND...
stage() {
    echo "lint: $1"
    "${@:2}" || failed+=("$1")
}

# over_sources PATTERN... -- COMMAND...
over_sources() {
    local patterns=()
    while [[ $1 != -- ]]; do
        patterns+=("$1")
        shift
    done
    sources "${patterns[@]}" | xargs -0 -r "${@:2}"
}

# tidy_each ARGUMENT...: checks the files named on stdin, on all cores. Flags that only gcc knows are let by.
tidy_each() {
    xargs -0 -r -P "$(nproc)" -I{} "$(llvm_tool clang-tidy)" --quiet \
        --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-ignored-optimization-argument \
        --extra-arg=-Qunused-arguments {} "$@" 2>&1 | sed -E '/^[0-9]+ warnings? generated\.$/d'
}

tidy() {
    local status=0
    sources 'src/*.c' 'tests/*.c' | tidy_each -p "$build" || status=1
    # The programs of bench/causes are wrong on purpose.
    sources 'examples/*.c' 'bench/*.c' ':!bench/causes/*' | tidy_each -- "$@" || status=1
    return "$status"
}

stage layers /usr/bin/python3 scripts/check_layers.py src "$build"
stage clang-format scripts/format.sh --check
stage shellcheck over_sources '*.sh' '*.bash' .ci/run -- shellcheck --external-sources
stage flake8 over_sources '*.py' -- /usr/bin/python3 -m flake8 --max-line-length=110
# The programs that the tests of Python record are wrong on purpose.
stage mypy over_sources '*.py' '*.pyi' ':!tests/ask/python/*' -- /usr/bin/python3 -m mypy --strict --cache-dir="$build/mypy"
stage eslint over_sources '*.js' '*.mjs' -- env NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs \
    ESLINT_USE_FLAT_CONFIG=false eslint --format unix
stage clang-tidy tidy "$@"

if ((${#failed[@]} > 0)); then
    printf 'lint: %s failed\n' "${failed[@]}" >&2
    exit 1
fi
