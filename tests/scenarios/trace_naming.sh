# shellcheck shell=bash
# Where traces go, what they are called, and which one is the default.

use_private_trace_directory

# records_into DIRECTORY NAME COMMAND...
records_into() {
    run record "${@:3}"
    expect_outcome record exit=0
    check [ -f "$1/$2/version" ]
    check [ "$(readlink "$1/latest-trace")" = "$2" ]
}

records_into "$_RR_TRACE_DIR" date-0 "$REPRISE" record date +%N
records_into "$_RR_TRACE_DIR" date-1 "$REPRISE" record /usr/bin/date +%N
expect_replay

# With no command, a program means record.
records_into "$_RR_TRACE_DIR" sh-0 "$REPRISE" sh -c 'date +%N'

# A trace made with -o does not become the default.
"$REPRISE" record -o named date +%N >/dev/null
check [ -f named/version ]
expect_replay

records_into "$_RR_TRACE_DIR" date-2 "$REPRISE" record -p 5 date 5>printed
check [ "$(<printed)" -ef "$_RR_TRACE_DIR/date-2" ]

# A program that cannot start leaves the default as it was, and a recording that is killed becomes it.
run record "$REPRISE" record ./missing
check [ "$(readlink "$_RR_TRACE_DIR/latest-trace")" = date-2 ]
# shellcheck disable=SC2016 # The recorded shell expands it.
run record "$REPRISE" record sh -c 'kill -KILL $PPID'
check [ "$(readlink "$_RR_TRACE_DIR/latest-trace")" = sh-1 ]

unset _RR_TRACE_DIR
XDG_DATA_HOME=$WORK/data records_into "$WORK/data/reprise" date-0 "$REPRISE" record date
unset XDG_DATA_HOME
records_into "$HOME/.local/share/reprise" date-0 "$REPRISE" record date +%N
expect_replay
expect_replay date-0/
