# shellcheck shell=bash
# ls lists the traces of a directory, in each order and form, and nothing else that is there.

use_private_trace_directory

# lists 'NAME...' ARGUMENT...
lists() {
    run ls "$REPRISE" ls "${@:2}"
    expect_outcome ls exit=0
    check [ "$(cut -d' ' -f1 "$WORK/ls.out" | xargs)" = "$1" ]
    check [ ! -s "$WORK/ls.err" ]
}

lists ''
lists '[]' --json
check [ ! -e "$_RR_TRACE_DIR" ]

"$REPRISE" record true
"$REPRISE" record -o "$_RR_TRACE_DIR/true-10" true
"$REPRISE" record -o "$_RR_TRACE_DIR/true-9" true
"$REPRISE" record sh -c 'exit 3' || true
mkdir "$_RR_TRACE_DIR/not-a-trace"
touch "$_RR_TRACE_DIR/notes"

lists 'sh-0 true-0 true-9 true-10'
lists 'true-10 true-9 true-0 sh-0' -r
lists 'sh-0 true-9 true-10 true-0' -t
lists 'true-0 true-10 true-9 sh-0' "$_RR_TRACE_DIR/" -t -r
lists '' .

truncate -s -1 "$_RR_TRACE_DIR/true-9/events"
echo 'reprise 999' >"$_RR_TRACE_DIR/true-10/version"
lists 'sh-0 true-0 true-9 true-10' -l
expect_line ls '^sh-0     20[0-9-]{8} [0-9:]{5} +[0-9.]+ MiB  complete    sh -c exit 3$'
expect_line ls '^true-10 .* unreadable  -$'

run ls "$REPRISE" ls --json
expect_json ls "$_RR_TRACE_DIR" "$(cat "$_RR_TRACE_DIR"/sh-0/* | wc -c)" <<'END'
first = data[0]
assert (first["path"], first["bytes"]) == (arguments[0] + "/sh-0", int(arguments[1])), first
assert (first["command"], first["exit"], first["state"]) == (["sh", "-c", "exit 3"], 3, "complete"), first
assert [entry["latest"] for entry in data] == [True, False, False, False], data
assert data[2]["state"] != "complete" and data[3]["command"] is None, data
END

run ls "$REPRISE" ls no-such-directory
expect_complaint ls exit=66
expect_mention ls no-such-directory
