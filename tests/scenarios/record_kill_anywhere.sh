# shellcheck shell=bash
# A process is stopped, and then killed, at every point at which it can hold something of the recorder's. Nothing is
# taken from it while it lives, and all is freed once it is dead. See tools/claims.c.

run record "$TOOLS/claims" kill "$REPRISE" record -o "$TRACE" "$TOOLS/claims" subject
expect_outcome record exit=0
expect_all_recorded
expect_line record '^round 100$'
run replay "$REPRISE" replay -a "$TRACE"
expect_outcome replay exit=0
expect_same "$WORK/record.out" "$WORK/replay.out"
