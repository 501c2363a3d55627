# shellcheck shell=bash
# Given the same work, today's JSON has every key that a release's has, with the same types of value.

# shellcheck source=tests/releases/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support.sh"

# It has a thread, a signal, a failed call, a fork with no exec, and a child that outlives the recording.
cat >program.py <<'END'
import os, signal, threading
signal.signal(signal.SIGUSR1, lambda *_: None)
os.kill(os.getpid(), signal.SIGUSR1)
os.access("/no/such/file", os.F_OK)
thread = threading.Thread(target=os.getpid)
thread.start()
thread.join()
while len(os.listdir("/proc/self/task")) > 1:
    os.sched_yield()
os.system("kill -TERM $$")
reader, writer = os.pipe()
if os.fork() == 0:
    os.write(writer, b"started")
    os.read(0, 1)
    os._exit(0)
os.read(reader, 1)
END

# ask_for NAME COMMAND [ARGUMENT...]: adds to the documents that are compared.
ask_for() {
    PATH=/nowhere run "$side-$1" "$REPRISE" "${@:2}"
    echo "$1 $2" >>"$side.asked"
}

# ask_for_all SIDE
ask_for_all() {
    local side=$1
    _RR_TRACE_DIR=$WORK/$side
    mkfifo "$side.gate"
    exec 8<>"$side.gate"
    check "$REPRISE" record python3 -IS program.py <"$side.gate" 8>&-
    exec 8>&-
    ask_for ps ps --json
    ask_for dump dump --json
    ask_for perfetto dump --perfetto
    ask_for traceinfo traceinfo --json

    check "$REPRISE" record --chaos true
    ask_for traceinfo-chaos traceinfo --json
    echo 'reprise 999' >"$_RR_TRACE_DIR/true-0/version"
    check "$REPRISE" record true
    truncate -s -1 "$_RR_TRACE_DIR/true-1/events"
    ask_for ls ls --json

    ask_for hunt-passed hunt --json --runs 1 /bin/true
    ask_for hunt-exit hunt --json /bin/false
    ask_for hunt-signal hunt --json /bin/sh -c 'kill -ABRT $$'
    ask_for hunt-output hunt --json --fail-on bad /bin/echo bad
    ask_for hunt-timeout hunt --json --jobs 1 --timeout 1 /bin/sleep 1000
    # With no gdb to be found, some check has a remedy.
    ask_for doctor doctor --json
}

as_released ask_for_all released
ask_for_all today
while read -r name _; do
    expect_compatible_json types "released-$name" "today-$name"
done <released.asked

# Scripts also compare these strings.
expect_words() {
    expect_json "today-$1" "$WORK/released-$1.out" "$2" <<'END'
released, today = (eval(arguments[1], {"data": each}) for each in (json.load(open(arguments[0])), data))
assert released <= today, released - today
END
}
expect_words doctor '{check[key] for check in data["checks"] for key in ("name", "verdict")}'
expect_words ls '{trace["state"] for trace in data}'
for reason in exit signal output timeout; do
    expect_words "hunt-$reason" '{data["failure"][key] for key in ("reason", "status", "signal", "line")}'
done

for command in $(commands_of "$RELEASED"); do
    if grep -q '^--json ' <(flags_of "$RELEASED" "$command"); then
        grep -q " $command\$" released.asked || fail "nothing pins the JSON of $command; add it to ask_for_all"
    fi
done
