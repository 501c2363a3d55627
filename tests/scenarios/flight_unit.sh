# shellcheck shell=bash
# The commands of the documented systemd unit, run as systemd would, keep a trace only after a failure.

page=$(dirname "${BASH_SOURCE[0]}")/../../docs/services.md
if [[ ! -r $page ]]; then
    echo "Skipped: the docs are out of this user's reach."
    exit 77
fi

export STATE_DIRECTORY=$PWD INVOCATION_ID SERVICE_RESULT
use_private_trace_directory

# command_of KEY
command_of() {
    sed -n "s|^$1=||p" "$page" |
        sed "s|/usr/local/bin/reprise|$REPRISE|; s|/usr/local/bin/example|$TOOLS/service calm|; s|[$][$]|$|g"
}

ulimit -c 0
INVOCATION_ID=stopped
start_service sh -c "exec $(command_of ExecStart)"
ask first
# shellcheck disable=SC2154 # The harness sets it.
kill -TERM "$service"
wait "$service" || check [ $? = 143 ]
SERVICE_RESULT=success sh -c "$(command_of ExecStopPost)"
check [ ! -e stopped ]

INVOCATION_ID=crashed
start_service sh -c "exec $(command_of ExecStart)"
ask first
echo crash >&7
wait "$service" || check [ $? = 139 ]
SERVICE_RESULT=signal sh -c "$(command_of ExecStopPost)"
expect_partial_replay crashed service.out
expect_line replay '^first:'
