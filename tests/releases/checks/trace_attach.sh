# shellcheck shell=bash disable=SC2154 # The harness sets $service.
# A release's trace of a process that was already running replays.

# shellcheck source=tests/releases/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support.sh"

start_service "$TOOLS/service"
ask before
as_released attach recorder "$service"
ask bind
ask exec
ask last
detach recorder TERM
ask after
stop_service

expect_same_replay "$TRACE"
grep -v '^before:\|^after:' service.out >expected
expect_same expected "$WORK/replay.out"
expect_same_description "$TRACE"
