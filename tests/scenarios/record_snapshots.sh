# shellcheck shell=bash disable=SC2154 # The harness sets $service.
# A recording that keeps everything has snapshots only if it is long, and is then a trace like any other.

late_starts() {
    "$REPRISE" traceinfo "$1" | sed -n 's/.*"late_starts": \([0-9]*\).*/\1/p'
}

record sleep 0.3
check [ "$(find "$TRACE" -name 'events-*' -o -name pages | wc -l)" = 0 ]
check [ "$(late_starts "$TRACE")" = 0 ]

# shellcheck disable=SC2016
record --snapshot-interval 5ms sh -c 'for lap in 1 2 3; do sleep 0.02; echo $lap; done'
expect_replay "$TRACE"
check [ "$(late_starts "$TRACE")" -gt 0 ]
check "$REPRISE" pack -o packed.tar.zst "$TRACE"
check "$REPRISE" verify packed.tar.zst
check [ "$(late_starts packed.tar.zst)" = "$(late_starts "$TRACE")" ]

requests=0
has_snapshots() {
    ask "more$((++requests))"
    [[ -e $TRACE/events-2 ]]
}

rm -rf "$TRACE"
start_service "$REPRISE" record -o "$TRACE" --snapshot-interval 10ms "$TOOLS/service"
ask first
await has_snapshots
"$REPRISE" save "$service" -o saved 7>&-
stop_service
check "$REPRISE" verify saved
check [ "$(late_starts saved)" -gt 0 ]
expect_partial_replay saved service.out
expect_line replay '^first:'
