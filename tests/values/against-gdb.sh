#!/bin/bash
# Usage: against-gdb.sh PROBE SOURCE COMPILER [FLAG...]
#
# Builds a fixture, and compares our values with gdb's as it runs. Exits with 77 if there is no such compiler.
set -euo pipefail
export PROBE=$1 SOURCE=$2
shift 2
command -v "$1" >/dev/null || exit 77
place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT
script=$(dirname "$(realpath "$0")")/compare_with_gdb.py
cd "$place"
ulimit -c 0
"$@" -g "$SOURCE" -o fixture
LC_ALL=C.UTF-8 gdb -nx -batch -iex 'set debuginfod enabled off' -iex 'set auto-load python-scripts off' \
    -x "$script" fixture >log 2>&1 || true
grep -A1 '^DIFFERENT\|^COMPARED' log || tail -n 30 log
grep -q '^COMPARED .* 0 differences, probe 0$' log
