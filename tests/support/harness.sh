# shellcheck shell=bash
# What every end-to-end test is made of. The caller sets:
#
#   REPRISE        the executable under test
#   TOOLS          the directory of the executables built from tests/tools
#   WORK           an empty directory for this test alone
#   RECORD_FLAGS   words to pass to every recording
#
# A command run as NAME leaves its stdout, stderr and way of ending in $WORK/NAME.{out,err,outcome}.
set -Eeuo pipefail

# Under `set -e`, a command's status becomes the test's, and 77 would pass for a skip.
trap '(($? != 77)) || fail "line $LINENO: a command ended with status 77"' ERR

export LC_ALL=C
export PATH=/usr/bin:/bin:/usr/sbin:/sbin
export HOME=$WORK
TRACE=$WORK/trace
# shellcheck disable=SC2034 # For tests that start a shell of their own.
HARNESS=${BASH_SOURCE[0]}
read -ra extra_flags <<<"$RECORD_FLAGS"

mkdir "$WORK/cwd"
cd "$WORK/cwd"

# In a subshell, `exit` may not end the test. So the runner also looks for the file.
fail() {
    echo "FAIL: $*" | tee -a "$WORK/failures" >&2
    echo "The test's files are in $WORK" >&2
    exit 1
}

# skip REASON: ends a test that cannot try its feature on this machine.
skip() {
    echo "Skipped: $*"
    exit 77
}

# check COMMAND...
check() {
    "$@" || fail "line ${BASH_LINENO[0]}: $*"
}

# run NAME COMMAND...
run() {
    "$TOOLS/outcome" "$WORK/$1.outcome" "${@:2}" >"$WORK/$1.out" 2>"$WORK/$1.err"
}

# expect_outcome NAME exit=N|signal=NAME
expect_outcome() {
    local outcome
    outcome=$(<"$WORK/$1.outcome")
    if [[ $outcome != "$2" ]]; then
        tail -n 40 "$WORK/$1.out" "$WORK/$1.err" >&2
        fail "$1 ended with $outcome, not $2"
    fi
}

# expect_line NAME PATTERN: some line of stdout matches the extended regular expression.
expect_line() {
    if ! grep -aqE -- "$2" "$WORK/$1.out"; then
        tail -n 40 "$WORK/$1.out" >&2
        fail "$1 printed no line that matches $2"
    fi
}

# expect_same EXPECTED FOUND
expect_same() {
    if ! cmp "$1" "$2" >&2; then
        diff -a "$1" "$2" | head -n 40 >&2 || true
        fail "$2 differs from $1"
    fi
}

# expect_complaint NAME OUTCOME: the command failed with one line of explanation.
expect_complaint() {
    expect_outcome "$1" "$2"
    if [[ $(wc -l <"$WORK/$1.err") != 1 ]] || ! grep -q '^reprise: .' "$WORK/$1.err"; then
        cat "$WORK/$1.err" >&2
        fail "$1 should have printed one line starting 'reprise: '"
    fi
}

# expect_cut_short NAME...: each of these runs said that its trace was cut short.
expect_cut_short() {
    local name
    for name in "$@"; do
        expect_complaint "$name" exit=65
        check grep -q 'cut short' "$WORK/$name.err"
    done
}

# expect_all_recorded: the last recording gave up on no process. One that prints nothing would not be missed.
expect_all_recorded() {
    if grep -aE '^reprise: .*(unrecorded|not recorded)' "$WORK/record.err" >&2; then
        fail "a part of the program was not recorded"
    fi
}

# expect_modes TRACE: it says that it was recorded in the ways that RECORD_FLAGS asks for.
expect_modes() {
    [[ $RECORD_FLAGS =~ --(audit|chaos|keep-last) ]] || return 0
    run modes "$REPRISE" traceinfo "$1"
    [[ $RECORD_FLAGS != *--audit* ]] || expect_line modes '"audited": true'
    [[ $RECORD_FLAGS != *--chaos* ]] || expect_line modes '"chaos_seed": "[0-9]+"'
    [[ $RECORD_FLAGS != *--keep-last* ]] || check [ -n "$(find "$1" -name 'events-*')" ]
}

# record [FLAG...] COMMAND...: makes $TRACE afresh.
record() {
    rm -rf "$TRACE"
    run record "$REPRISE" record -o "$TRACE" "${extra_flags[@]}" "$@"
}

# set_gaps_aside NAME: moves the lines about the trace's gaps from its stderr to $WORK/NAME.gaps.
set_gaps_aside() {
    sed -i -e "/^reprise: gap /{w $WORK/$1.gaps" -e 'd}' "$WORK/$1.err"
}

# expect_replay [TRACE]: a replay prints what the last recording did, and nothing of its own but the gaps.
expect_replay() {
    run replay "$REPRISE" replay -a "$@" </dev/null
    expect_outcome replay exit=0
    set_gaps_aside replay
    if grep -a '^reprise: ' "$WORK/replay.err" >&2; then
        fail "replay was not exact"
    fi
    sed '/^reprise: /d' "$WORK/record.err" >"$WORK/program.err"
    expect_same "$WORK/record.out" "$WORK/replay.out"
    expect_same "$WORK/program.err" "$WORK/replay.err"
}

# expect_replayed_text TEXT [TRACE]: a replay reaches its end, and has printed this alone.
expect_replayed_text() {
    run replay "$REPRISE" replay -a "${@:2}" </dev/null
    expect_outcome replay exit=0
    expect_same <(echo "$1") "$WORK/replay.out"
}

# round_trip OUTCOME [FLAG...] COMMAND...
round_trip() {
    record "${@:2}"
    expect_outcome record "$1"
    expect_modes "$TRACE"
    expect_replay "$TRACE"
}

# repeat_round_trip PATTERN [FLAG...] COMMAND...: RUNS times, the command succeeds, prints a line that matches,
# and replays.
repeat_round_trip() {
    local round
    for ((round = 0; round < ${RUNS:-1}; round++)); do
        round_trip exit=0 "${@:2}" </dev/null
        expect_all_recorded
        expect_line replay "$1"
    done
}

free_port() {
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# await COMMAND...: polls for something that a background process is about to do.
await() {
    local deadline=$((SECONDS + 90))
    until "$@" 2>/dev/null; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*"
        sleep 0.02
    done
}

# For tests that look at where traces go.
use_private_trace_directory() {
    export _RR_TRACE_DIR=$WORK/traces
}

# on_terminal COMMAND...: runs the command on a new terminal, typing our stdin into it.
on_terminal() {
    SHELL=/bin/bash script --quiet --return --command "exec $(printf '%q ' "$@")" /dev/null
}

# expect_json NAME [ARGUMENT...] <SCRIPT: stdout is JSON in UTF-8, about which the Python script asserts things.
# It finds the document in `data`, and the arguments in `arguments`.
expect_json() {
    python3 -E -c 'import json, sys
data, arguments = json.loads(open(sys.argv[1], "rb").read().decode()), sys.argv[2:]
exec(sys.stdin.read())' "$WORK/$1.out" "${@:2}" || fail "line ${BASH_LINENO[0]}: the JSON from $1 is wrong"
}

# expect_mention NAME TEXT: stderr has the text.
expect_mention() {
    grep -aqF -- "$2" "$WORK/$1.err" || fail "no mention of '$2' in: $(<"$WORK/$1.err")"
}

# expect_partial_replay TRACE OUTPUT: a replay is exact, and prints only lines that the program did. It may begin
# and end in the middle of one.
expect_partial_replay() {
    local end
    run replay "$REPRISE" replay -a "$1" </dev/null
    expect_outcome replay exit=0
    set_gaps_aside replay
    if grep -a '^reprise: ' "$WORK/replay.err" | grep -v 'killed by SIGKILL' >&2 ||
        sed '1d; $d' "$WORK/replay.out" | grep -avxFf "$2" >&2; then
        fail "the replay of $1 was not exact"
    fi
    [[ -s $WORK/replay.out ]] || return 0
    for end in head tail; do
        grep -aqFf <("$end" -n 1 "$WORK/replay.out") "$2" || fail "the $end of the replay of $1 was never printed"
    done
}

# list_writes TRACE FILE: the number of each event at which a replay prints to stdout.
list_writes() {
    run marked "$REPRISE" -M replay -a "$1" </dev/null
    expect_outcome marked exit=0
    { grep -aoP '\[rr [0-9]+ \K[0-9]+(?=\])' "$WORK/marked.out" || true; } >"$2"
}

# expect_later_starts TRACE OUTPUT: so is each of a few replays with more and more of the oldest segments gone.
# Printing nothing would be exact too, so the first of them must also make every write whose event it still has.
expect_later_starts() {
    local numbers index
    mapfile -t numbers < <(find "$1" -name 'events-*' -printf '%f\n' | cut -d- -f2 | sort -n)
    rm -rf "$WORK/later"
    cp -al "$1" "$WORK/later"
    for ((index = 0; index < ${#numbers[@]} - 1; index++)); do
        rm "$WORK/later/events-${numbers[index]}"
        if ((index % (${#numbers[@]} / 4 + 1) == 0)); then
            expect_partial_replay "$WORK/later" "$2"
        fi
        if ((index == 0)); then
            list_writes "$1" "$WORK/all.writes"
            list_writes "$WORK/later" "$WORK/later.writes"
            "$REPRISE" dump "$WORK/later" | cut -d' ' -f1 >"$WORK/later.events"
            expect_same <(grep -xFf "$WORK/later.events" "$WORK/all.writes") "$WORK/later.writes"
        fi
    done
}

# attach NAME PID [FLAG...]: starts a recorder, whose pid is then in $recorder, and waits until it records.
attach() {
    rm -rf "$TRACE" "$WORK/$1.err"
    env --default-signal=INT "$REPRISE" record -o "$TRACE" "${extra_flags[@]}" --attach "${@:2}" \
        2>"$WORK/$1.err" 7>&- &
    # shellcheck disable=SC2034 # It is for the caller.
    recorder=$!
    await grep -q '^reprise: ' "$WORK/$1.err"
    grep -q '^reprise: recording process' "$WORK/$1.err" || fail "$(<"$WORK/$1.err")"
}

# detach NAME SIGNAL: the recorder ends well, and has had nothing more to say.
detach() {
    kill "-$2" "$recorder"
    wait "$recorder" || fail "the recorder ended with status $?: $(<"$WORK/$1.err")"
    [[ $(wc -l <"$WORK/$1.err") == 1 ]] || fail "$(<"$WORK/$1.err")"
}

# start_service COMMAND...: runs tests/tools/service, or something that runs it. Its pid is then in $service.
start_service() {
    rm -f requests service.out
    mkfifo requests
    "$@" <requests >service.out 2>service.err &
    service=$!
    exec 7>requests
}

# ask REQUEST: has the service answer. No request may come twice.
ask() {
    echo "$1" >&7
    await answered_or_gone "$1"
    grep -q "^$1:" service.out || fail "the service did not answer $1: $(<service.err)"
}

answered_or_gone() {
    grep -q "^$1:" service.out || ! kill -0 "$service"
}

stop_service() {
    exec 7>&-
    wait "$service" || fail "the service ended with status $?: $(<service.err)"
}
