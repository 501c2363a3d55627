# shellcheck shell=bash
# shellcheck disable=SC2016 # The inner shells expand their own words.
# What counts as a failure, what is said of it, and what is left behind.

use_private_trace_directory

# hunt OUTCOME [FLAG...] COMMAND...
hunt() {
    rm -rf "$TRACE"
    run hunt "$REPRISE" hunt "${@:2}"
    expect_outcome hunt "$1"
    check [ -z "$(find "$WORK" -name '.hunt-*')" ]
}

# json EXPRESSION: it holds of the result, r, and its failure, f.
json() {
    python3 -c 'import json, sys; r = json.load(sys.stdin); f = r["failure"]; sys.exit(not eval(sys.argv[1]))' \
        "$1" <"$WORK/hunt.out" || fail "$1 is not true of $(<"$WORK/hunt.out")"
}

hunt exit=0 --json --runs 7 --jobs 3 sh -c 'echo noise; echo >>runs'
json 'f is None and r["runs"] == 7 and r["jobs"] == 3 and r["runs_per_second"] > 0 and not r["interrupted"]'
check [ "$(wc -l <runs)" = 7 ]
check [ -z "$(ls "$_RR_TRACE_DIR")" ]

# The third run fails, and only its trace is kept.
hunt exit=1 -j 1 --seeds 10..20 sh -c 'echo >>tries; echo "try $(wc -l <tries)"; [ "$(wc -l <tries)" != 3 ]'
expect_line hunt '^Run 3, with seed 12, failed: it exited with status 1'
expect_line hunt '^    try 3$'
expect_line hunt "^    reprise replay -e $_RR_TRACE_DIR/sh-0\$"
check [ "$(ls "$_RR_TRACE_DIR")" = $'latest-trace\nsh-0' ]
expect_replayed_text 'try 3'

# The run was under chaos, with the seed that was reported.
run traceinfo "$REPRISE" traceinfo
expect_json traceinfo <<<'assert data["chaos_seed"] == "12", data'

# The recorder's own statuses are ordinary ones for a program.
hunt exit=1 --json -o "$TRACE" sh -c 'exit 69'
json 'f["reason"] == "exit" and f["status"] == 69'

hunt exit=1 --json -o "$TRACE" sh -c 'kill -ABRT $$'
json "f['reason'] == 'signal' and f['signal'] == 'SIGABRT' and f['trace'] == '$TRACE'"

# The command leads to the process that crashed, and is fit to paste.
hunt exit=1 --json -o "it's here" sh -c 'sh -c "echo \$\$ >crashed.\$PPID; kill -SEGV \$\$"; echo $$; exit 1'
culprit=$(<"crashed.$(tail -n 1 "it's here/output.txt")")
json "__import__('shlex').split(f['replay']) == ['reprise', 'replay', '-e', '-f', '$culprit', \"it's here\"]"

hunt exit=1 --json -o "$TRACE" --fail-on never --fail-on '^WARN(ING)?: [0-9]+$' \
    sh -c 'printf "fine\0\n"; printf "WARNING: 42" >&2'
json 'f["reason"] == "output" and f["line"] == "WARNING: 42"'
hunt exit=0 --runs 2 --fail-on '^WARN' echo 'no WARNING'

# Every run reads a file from its start.
echo text >input
hunt exit=0 --runs 4 grep -q text <input

hunt exit=0 --json --seeds 5..6 --runs 100 true
json 'r["runs"] == 2 and r["first_seed"] == 5'
