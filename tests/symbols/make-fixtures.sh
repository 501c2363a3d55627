#!/bin/bash
# Usage: make-fixtures.sh DIRECTORY
#
# Builds the two fixtures in each of the ways that debug information comes.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
rm -rf "$1"
mkdir -p "$1"
cd "$1"

build() {
    gcc -o "$1" "$here/fixture.c" -Wl,--build-id "${@:2}"
}

# Leaves NAME without symbols, and NAME.debug beside it.
separate() {
    objcopy --only-keep-debug --compress-debug-sections=zlib "$1" "$1.debug"
    objcopy --strip-all --add-gnu-debuglink="$1.debug" "$1"
}

build plain -g -O0
build optimised -g -O2
build fixed -gdwarf-4 -O2 -no-pie -fno-pie -fno-asynchronous-unwind-tables
build split -g -O2 -gsplit-dwarf
build split_lost -g -O2 -gsplit-dwarf
rm split_lost*.dwo
build symbols_only -O2
build bare -O0 -fno-asynchronous-unwind-tables
g++ -o classes "$here/fixture.cc" -g -O2
g++ -o classes_plain "$here/fixture.cc" -g -O0

# clang and rustc leave this table out.
objcopy --remove-section=.debug_aranges optimised

cp optimised linked
separate linked
objcopy --strip-all optimised stripped

cp optimised shared
cp plain shared_too
dwz --multifile common.debug --relative shared shared_too
touch made
