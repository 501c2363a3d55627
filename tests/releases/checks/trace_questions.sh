# shellcheck shell=bash
# A release's trace can be asked about, and its moments lead to the same place.

# shellcheck source=tests/releases/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support.sh"

check gcc -g "$releases/../ask/programs/counting.c" -o counting
as_released record ./counting 5
run calls "$REPRISE" ask calls leaf "$TRACE"
expect_outcome calls exit=0
check [ "$(sed 's/.* = //' "$WORK/calls.out" | xargs)" = '0 1 2 1 4' ]
moment=$(awk '/lap=3/ { print $1 }' "$WORK/calls.out")
check [ "$("$REPRISE" ask print --at "$moment" lap "$TRACE")" = 3 ]
