#!/bin/bash
# Usage: run-scenario.sh BUILD NAME SCRIPT [--ordinary-user] [RECORD-FLAG...]
#
# Runs one of tests/scenarios, with support/harness.sh loaded.
set -euo pipefail

support=$(realpath "$(dirname "$0")/support")
harness=$support/harness.sh
script=$(realpath "$3")
# shellcheck source=tests/support/build-tree.sh
source "$support/build-tree.sh"
use_build_tree "$1" "$2"
shift 3
scratch=$WORK
launcher=()

if [[ ${1-} == --ordinary-user ]]; then
    shift
    rmdir "$WORK"
    if ((EUID != 0)); then
        echo "Skipped: the other tests already run as an ordinary user."
        exit 77
    fi
    # The checkout may be where only root can reach it, so everything needed moves out.
    scratch=$(mktemp -d /tmp/reprise-test.XXXXXX)
    cp -r "$REPRISE" "$TOOLS" "$harness" "$script" "$scratch"
    REPRISE=$scratch/reprise
    TOOLS=$scratch/$(basename "$TOOLS")
    WORK=$scratch/work
    _RR_TRACE_DIR=$scratch/traces
    harness=$scratch/harness.sh
    script=$scratch/$(basename "$script")
    mkdir "$WORK"
    chown -R 65534:65534 "$scratch"
    cd "$scratch"
    launcher=(setpriv --reuid=65534 --regid=65534 --clear-groups)
fi

status=0
# shellcheck disable=SC2016 # The inner shell expands its own arguments.
RECORD_FLAGS=$* "${launcher[@]}" env -u TMPDIR bash -c 'source "$1"; source "$0"' "$script" "$harness" </dev/null ||
    status=$?
if [[ -e $WORK/failures ]]; then
    ((status != 0)) || cat "$WORK/failures" >&2
    exit 1
elif ((status != 0 && status != 77)); then
    echo "FAIL: a command ended with status $status. The test's files are in $WORK" >&2
    exit 1
fi
rm -rf "$scratch"
exit "$status"
