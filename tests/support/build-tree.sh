# shellcheck shell=bash
# use_build_tree BUILD NAME: sets what harness.sh needs. WORK stays behind if the test fails.
use_build_tree() {
    local build
    build=$(realpath "$1")
    export REPRISE=$build/reprise
    export TOOLS=$build/tests/tools/bin
    export WORK=$build/tests/work/$2
    export _RR_TRACE_DIR=$build/tests/traces
    rm -rf "$WORK"
    mkdir -p "$WORK" "$_RR_TRACE_DIR"
}
