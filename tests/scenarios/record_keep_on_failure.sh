# shellcheck shell=bash
# --keep-on-failure leaves no trace of a command that succeeds, and changes nothing else.

use_private_trace_directory

run passing "$REPRISE" record --keep-on-failure echo passed
expect_outcome passing exit=0
expect_line passing '^passed$'
check [ ! -s "$WORK/passing.err" ]
check [ -z "$(ls "$_RR_TRACE_DIR")" ]

record --keep-on-failure true
expect_outcome record exit=0
check [ ! -e "$TRACE" ]

run record "$REPRISE" record --keep-on-failure sh -c 'echo failed; exit 3'
expect_complaint record exit=3
check grep -qF "$_RR_TRACE_DIR/sh-0" "$WORK/record.err"
# The failure is still the latest after a success.
run passing "$REPRISE" record --keep-on-failure true
expect_replay
expect_line replay '^failed$'

# shellcheck disable=SC2016 # The inner shell expands it.
round_trip signal=SEGV --keep-on-failure --chaos sh -c 'echo dying; kill -SEGV $$'
