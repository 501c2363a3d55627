# shellcheck shell=bash
# More children are killed, as they start or exec, than the recorder has slots of any kind. The next is recorded
# like any other, and none is said to have run unrecorded.

record "$TOOLS/claims" storm
expect_outcome record exit=0
check [ ! -s "$WORK/record.err" ]
expect_line record '^the last child'
expect_replayed_text "$(<"$WORK/record.out")" "$TRACE"
