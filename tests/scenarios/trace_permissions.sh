# shellcheck shell=bash
# A trace holds everything that the program read, so only its owner may read it, whatever the umask.

use_private_trace_directory
umask 000
round_trip exit=0 date +%N
run default "$REPRISE" record date
expect_outcome default exit=0

exposed=$(find "$TRACE" "$_RR_TRACE_DIR/date-0" "$_RR_TRACE_DIR/.store" -perm /077)
[[ -z $exposed ]] || fail "open to others: $exposed"
check [ -f "$TRACE/version" ]
check [ -f "$TRACE/events" ]
check [ -z "$(find "$TRACE" -mindepth 1 ! -type f)" ]
