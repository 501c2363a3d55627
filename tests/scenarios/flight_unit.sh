# shellcheck shell=bash disable=SC2154 # The harness sets $service.
# The commands of the documented systemd unit, run as systemd would, keep a trace only after a failure.

page=$(dirname "${BASH_SOURCE[0]}")/../../docs/services.md
# Only a copy of this script, made for an ordinary user, has a reason not to find the page.
[[ ${BASH_SOURCE[0]} == */tests/scenarios/* ]] || skip "the docs are out of this user's reach."
check [ -r "$page" ]

export STATE_DIRECTORY=$PWD INVOCATION_ID SERVICE_RESULT
use_private_trace_directory

# command_of KEY
command_of() {
    sed -n "s|^$1=||p" "$page" |
        sed "s|/usr/local/bin/reprise|$REPRISE|; s|/usr/local/bin/example|$TOOLS/service calm|; s|[$][$]|$|g"
}

# expect_status N: the service ends with it.
expect_status() {
    local status=0
    wait "$service" || status=$?
    check [ "$status" = "$1" ]
}

ulimit -c 0
INVOCATION_ID=stopped
start_service sh -c "exec $(command_of ExecStart)"
ask first
kill -TERM "$service"
expect_status 143
check [ -d stopped ]
SERVICE_RESULT=success sh -c "$(command_of ExecStopPost)"
check [ ! -e stopped ]

INVOCATION_ID=crashed
start_service sh -c "exec $(command_of ExecStart)"
ask first
echo crash >&7
expect_status 139
SERVICE_RESULT=signal sh -c "$(command_of ExecStopPost)"
expect_partial_replay crashed service.out
expect_line replay '^first:'
