# shellcheck shell=bash disable=SC2154 # The harness sets $service.
# A release's flight recording replays from the snapshot at which it now begins, and so does a window that it saved.

# shellcheck source=tests/releases/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support.sh"

start_service "$RELEASED" record -o "$TRACE" --keep-last 4M "$TOOLS/service" calm
ask early
ask flood
ask exec
check "$RELEASED" save "$service" -o saved 7>&-
ask last
stop_service
check [ ! -e "$TRACE/events-1" ]

expect_same_replay saved
expect_line replay '^exec:'
expect_same_description saved

expect_same_replay "$TRACE"
expect_line replay '^last:'
expect_same <(tail -c "$(stat -c %s "$WORK/replay.out")" service.out) "$WORK/replay.out"
expect_same_description "$TRACE"

check "$RELEASED" pack -o window.tar.zst "$TRACE"
expect_same_replay window.tar.zst
