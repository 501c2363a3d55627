# shellcheck shell=bash
# SIGKILL for the program, or for the program and the recorder together. What came before replays, and replay says
# that the trace was cut short.

cat >count <<'END'
echo $$ >pid
lap=0
while :; do
    lap=$((lap + 1))
    echo "$lap"
    read -r line <gate
done
END
mkfifo gate
exec 7<>gate

# start LAPS: the program is left waiting, after that many.
start() {
    rm -rf "$TRACE" "$WORK/record.out"
    "$REPRISE" record -o "$TRACE" sh count >"$WORK/record.out" &
    recorder=$!
    seq $(($1 - 1)) >&7
    await grep -qx "$1" "$WORK/record.out"
}

replays_everything() {
    run replay "$REPRISE" replay -a "$TRACE"
    cmp -s "$WORK/record.out" "$WORK/replay.out"
}

start 50
kill -KILL "$(<pid)"
wait "$recorder" || true
run replay "$REPRISE" replay -a "$TRACE"
check [ "$(head -n 49 "$WORK/replay.out")" = "$(seq 49)" ] # the last write may not have been written down yet
expect_complaint replay exit=0
check grep -q 'SIGKILL.*cut short' "$WORK/replay.err"

# An idle program's events reach the disk with no more coming to push them.
start 50
await replays_everything
check grep -q 'still being recorded' "$WORK/replay.err"
kill -KILL "$recorder" "$(<pid)"
wait "$recorder" || true
check replays_everything
expect_complaint replay exit=65
check grep -q 'cut short.*killed' "$WORK/replay.err"

# Nothing is lost of a program that kills itself.
# shellcheck disable=SC2016 # The recorded shell expands it.
round_trip signal=KILL sh -c 'echo last; kill -KILL $$'

# A program that spins with no syscall still leaves a trail.
rm -rf "$TRACE"
# shellcheck disable=SC2016 # The recorded shell expands it.
"$REPRISE" record -o "$TRACE" sh -c 'echo $$ >pid; while :; do :; done' &
recorder=$!
has_fingerprint() {
    run dump "$REPRISE" dump "$TRACE"
    grep -q fingerprint "$WORK/dump.out"
}
await has_fingerprint
kill -KILL "$(<pid)"
wait "$recorder" || true
run replay "$REPRISE" replay -a "$TRACE"
expect_complaint replay exit=0
