# shellcheck shell=bash
# Programs are followed into namespaces, and ps gives their ids inside and outside.

box=(unshare --map-root-user --pid --ipc --net --uts --fork --mount-proc)
"${box[@]}" true || skip "there are no user namespaces"

# shellcheck disable=SC2016 # The inner shells expand it.
nested=("${box[@]}" sh -c 'echo $$; "$@"; date +%N' sh "${box[@]}" sh -c 'date +%N; echo $$')

expect_nesting() {
    expect_outcome record exit=0
    expect_all_recorded
    expect_replay "$TRACE"
    run ps "$REPRISE" ps --json "$TRACE"
    expect_json ps <<'END'
assert [process.get("inner_pids") for process in data] == [None, [1], [2], [3, 1], [4, 2], [5]], data
assert len({process["pid"] for process in data}) == 6 and data[4]["ppid"] == data[3]["pid"], data
END
}

record "${nested[@]}"
expect_nesting
run ps "$REPRISE" ps "$TRACE"
expect_line ps '^[0-9]+\s[0-9]+\s0\s\[inside: 4, 2\] date'

# Before Linux 6.11 the supervisor has to search for each process.
rm -r "$TRACE"
run record "$TOOLS/deny" pid-translation "$REPRISE" record -o "$TRACE" "${nested[@]}"
expect_nesting

# A tracer sees the ids of its own namespace, whether that is the tracee's or one further out.
round_trip exit=0 "${box[@]}" strace -f -qq -e trace=exit_group -e signal=none sh -c '/bin/true; exit 0'
expect_mention record '[pid     5] exit_group(0)'
round_trip exit=0 strace -f -qq -e trace=chdir -e signal=none "${box[@]}" sh -c '(cd /usr); exit 0'
traced=$(sed -nE 's/^\[pid +([0-9]+)\] chdir.*/\1/p' "$WORK/record.err")
run ps "$REPRISE" ps "$TRACE"
expect_line ps "^$traced\s.*inside: 2\]"

# A root that has no /proc, and none of our files.
gcc -static -x c -o alone - <<'END'
#include <stdio.h>
#include <time.h>
int main(void) { printf("%ld\n", clock()); }
END
round_trip exit=0 --audit "${box[@]::6}" --root=. /alone
expect_all_recorded

# Without memfd the recording cannot follow, and says so.
record --without memfd unshare --map-root-user --ipc true
expect_outcome record exit=0
expect_mention record 'another IPC namespace'
