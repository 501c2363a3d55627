# shellcheck shell=bash
# Ctrl-C on an endless loop reaches the program, and the trace ends inside the loop.

{
    await test -e spinning
    printf '\003'
    await test -s "$WORK/record.outcome"
} | on_terminal "$TOOLS/outcome" "$WORK/record.outcome" "$REPRISE" record -o "$TRACE" "$TOOLS/spin" >screen
expect_outcome record signal=INT

run replay "$REPRISE" replay -a "$TRACE"
expect_outcome replay exit=0
check [ ! -s "$WORK/replay.err" ]
read -r loop_start loop_end <"$WORK/replay.out"
check grep -qF "$loop_start $loop_end" screen

run dump "$REPRISE" dump "$TRACE"
expect_outcome dump exit=0
last=$(awk '$2 == "pid" && root == "" { root = $3 } $3 == root { last = $0 } END { print last }' "$WORK/dump.out")
# The signal may find it still waiting where its child preempted it.
[[ $last =~ \ (fingerprint|here)\ pc=(0x[0-9a-f]+)\ signal\ SIGINT\ exit\ -2$ ]] || fail "the trace ends with: $last"
pc=${BASH_REMATCH[2]}
((loop_start <= pc && pc < loop_end)) || fail "$pc is outside the loop, $loop_start to $loop_end"
