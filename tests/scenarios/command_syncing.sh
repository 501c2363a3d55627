# shellcheck shell=bash
# pack and mv have the copy on the disk, under its name, before they succeed or remove the original.

use_private_trace_directory
record echo hello

# calls_of COMMAND...: lists its syncs, and its changes of names, in $WORK/calls.
calls_of() {
    check strace -o "$WORK/calls" -y -e trace=fsync,renameat,renameat2,unlinkat "$REPRISE" "$@" 2>/dev/null
}

# expect_order PATTERN...: each matches a line after the one that the last matched.
expect_order() {
    local line=0 pattern
    for pattern in "$@"; do
        line=$(pattern=$pattern awk -v after="$line" 'NR > after && $0 ~ ENVIRON["pattern"] { print NR; exit }' "$WORK/calls")
        [[ -n $line ]] || fail "nothing matches $pattern in its place: $(<"$WORK/calls")"
    done
}

mkdir packs
calls_of pack -o packs/one.tar.zst "$TRACE"
expect_order '^fsync.*/packs/' '^rename.*"one.tar.zst"' '^fsync.*/packs>'
calls_of pack "$TRACE"
expect_order '^fsync.*/trace/events>' '^fsync.*/trace/version>' '^fsync.*/trace>'
calls_of mv "$TRACE" packs/moved
expect_order '^rename.*moved' '^fsync.*/moved/events>' '^fsync.*/packs>'

[[ -w /dev/shm && $(stat -c %d /dev/shm) != "$(stat -c %d .)" ]] || skip "there is no second file system"
other=$(mktemp -d -p /dev/shm)
trap 'rm -rf "$other"' EXIT
calls_of mv packs/moved "$other/"
expect_order "^fsync.*$other/" '^rename.*"events"' '^fsync.*/incoming[^/]*>' '^rename.*"moved".* = 0' "^fsync.*$other>" \
    '^unlinkat.*/packs/'
