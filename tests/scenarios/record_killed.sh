# shellcheck shell=bash
# If the recorder is killed, the program carries on. Its trace replays a whole beginning of the run, with no gaps.

cat >count <<'END'
lap=0
until test -e stop; do
    lap=$((lap + 1))
    /bin/echo "$lap"
    sleep 0.01
done
echo finished >result
END
"$REPRISE" record -o "$TRACE" sh count >"$WORK/record.out" &
recorder=$!

replays_ten_lines() {
    run replay "$REPRISE" replay -a "$TRACE"
    grep -qx 10 "$WORK/replay.out"
}
await replays_ten_lines
kill -KILL "$recorder"
wait "$recorder" || true
touch stop
await grep -qx finished result

check replays_ten_lines
expect_complaint replay exit=65
check grep -q truncated "$WORK/replay.err"
check cmp -n "$(stat -c %s "$WORK/replay.out")" "$WORK/replay.out" "$WORK/record.out"
