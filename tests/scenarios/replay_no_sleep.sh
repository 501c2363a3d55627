# shellcheck shell=bash
# Replay does not wait where the program slept. Rather than time it, forbid it to sleep.

run native "$TOOLS/deny" sleep sleep 0.1
expect_outcome native signal=SYS

round_trip exit=0 sh -c 'sleep 0.1; date +%N'
run replay "$TOOLS/deny" sleep "$REPRISE" replay -a "$TRACE"
expect_outcome replay exit=0
expect_same "$WORK/record.out" "$WORK/replay.out"
