# shellcheck shell=bash
# `verify` passes a sound trace without running it, and names what is wrong with anything else.

use_private_trace_directory
"$REPRISE" record -o "$TRACE" echo hello >/dev/null
"$REPRISE" record true
run verify "$TOOLS/deny" ptrace "$REPRISE" verify "$TRACE/" true-0
expect_outcome verify exit=0
expect_line verify '/trace/: ok \(events: [1-9][0-9]*, processes: 1,'
expect_line verify 'true-0: ok'
check [ "$("$REPRISE" verify | grep -c 'latest-trace: ok')" = 1 ]

# refused_as PATTERN COMMAND...: runs the command in a copy of the trace.
refused_as() {
    rm -rf copy
    cp -r "$TRACE" copy
    (cd copy && "${@:2}")
    run verify "$REPRISE" verify copy "$TRACE"
    expect_complaint verify exit=65
    grep -qE "$1" "$WORK/verify.err" || fail "$(<"$WORK/verify.err") does not match $1"
    expect_line verify 'trace: ok'
}

refused_as 'events file is missing' rm events
refused_as 'version file is missing' rm version
refused_as 'file-[0-9a-f]{32}, its copy of /.*, is missing' sh -c 'rm file-*'
refused_as 'format 3, which is newer.*upgrade' sh -c 'echo reprise 3 >version'
refused_as 'names no format' sh -c 'echo reprise 1x >version'
refused_as "trace of rr's" sh -c 'echo 85 >version'
refused_as "trace of rr's" sh -c 'rm version; touch incomplete mmaps'
refused_as 'not a trace' sh -c 'rm ./*'
refused_as 'goes on after the end' sh -c 'echo more >>events'
refused_as 'cut short.*what it holds is sound' truncate -s -1 events
refused_as 'events' sh -c 'rm events; mkfifo events'
refused_as 'events' ln -sf /dev/zero events
# shellcheck disable=SC2016 # The inner shell expands it.
refused_as 'has changed' sh -c 'for copy in file-*; do rm "$copy"; mkfifo "$copy"; done'

echo text >note
for name in note missing; do
    run verify "$REPRISE" verify "$name"
    expect_complaint verify exit=65
    check grep -q "$name is not a trace" "$WORK/verify.err"
done
