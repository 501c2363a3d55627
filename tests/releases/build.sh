#!/bin/bash
# Usage: build.sh BUILD COMMIT
#
# Builds a release's executable and test programs from git history, unless BUILD/releases/COMMIT has them already.
# Exits with 77 where there is no history for it.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
checkout=$(realpath "$here/../..")
commit=$2
place=$(realpath "$1")/releases/$commit

# Any trouble other than a missing commit must not pass for a lack of history.
has_commit() {
    local status=0
    git -C "$checkout" cat-file -e "$1" || status=$?
    ((status <= 1)) || exit 1
    return "$status"
}

[[ ! -e $place/built ]] || exit 0

if [[ ! -e $checkout/.git ]]; then
    echo "Skipped: release $commit is built from git history, and this is not a git checkout."
    exit 77
elif ! has_commit "$commit"; then
    if has_commit "$(grep -m 1 '^[^#]' "$here/releases.txt")"; then
        echo "The history holds the first release, but not $commit. Check $here/releases.txt." >&2
        exit 1
    fi
    echo "Skipped: the git history does not reach release $commit. In a shallow clone, run: git fetch --unshallow"
    exit 77
fi

rm -rf "$place"
mkdir -p "$place/source"
git -C "$checkout" archive "$commit" | tar -x -C "$place/source"

unset MAKEFLAGS MFLAGS
# A release cannot be mended when a newer compiler finds something to warn of, hence -w. On an old distribution it
# needs the same help as today's source.
cmake -S "$place/source" -B "$place/build" -G 'Unix Makefiles' -DCMAKE_BUILD_TYPE=RelWithDebInfo \
    -DCMAKE_C_FLAGS="-w -isystem '$checkout/compat'" -DCMAKE_PREFIX_PATH="$(realpath "$1")/zydis"
make -s -j "${JOBS:-$(nproc)}" -C "$place/build" reprise
make -s -j "${JOBS:-$(nproc)}" -C "$place/build/tests/programs"
touch "$place/built"
