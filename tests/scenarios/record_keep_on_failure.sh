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

# The files of discarded traces stay in the store only while they are among the latest gibibyte.
store=$_RR_TRACE_DIR/.store
is_newer() {
    touch "$1"
    [[ $(stat -c %.9Z "$1") > $(stat -c %.9Z "$2") ]]
}
for command in 'record --keep-on-failure' 'hunt --runs 1'; do
    truncate -s 600M "$store"/file-{older,newer}
    await is_newer "$store"/file-{newer,older}
    # shellcheck disable=SC2086 # The command has a flag.
    check "$REPRISE" $command true
    check [ ! -e "$store/file-older" ]
    check [ -e "$store/file-newer" ]
    check [ -n "$(find "$store" -name 'file-*' -exec cmp -s {} /bin/true ';' -print)" ]
done
expect_replay "$TRACE"
