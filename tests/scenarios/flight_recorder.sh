# shellcheck shell=bash disable=SC2154 # The harness sets $service.
# --keep-last bounds a trace, whose last stretch replays; and `save` keeps a window while recording goes on.

bytes_kept() {
    find "$1" -type f ! -name 'file-*' -printf '%s\n' | awk '{ sum += $1 } END { print sum }'
}

expect_suffix() {
    check [ -s "$WORK/replay.out" ]
    tail -c "$(stat -c %s "$WORK/replay.out")" "$WORK/record.out" >suffix
    expect_same suffix "$WORK/replay.out"
}

# It reads 40 MB that do not compress, and keeps 4 MB of them unchanged in its memory.
cat >churn.py <<'END'
import os, time, zlib
held = os.urandom(4 << 20)
for lap in range(1000):
    print(lap, zlib.crc32(os.urandom(40000), held[lap]), flush=True)
    time.sleep(0.0005)
os.abort()
END
ulimit -c 0
record --keep-last 16M python3 -I -S churn.py
expect_outcome record signal=ABRT
check [ ! -s "$WORK/record.err" ]
check [ "$(bytes_kept "$TRACE")" -le $((16 << 20)) ]
check [ ! -e "$TRACE/events-1" ]
# Several snapshots are kept, and what they have in common is there once.
check [ "$(find "$TRACE" -name 'events-*' | wc -l)" -ge 3 ]
check [ "$(stat -c %s "$TRACE/pages")" -lt $((8 << 20)) ]
expect_partial_replay "$TRACE" "$WORK/record.out"
expect_suffix
expect_later_starts "$TRACE" "$WORK/record.out"

# Damage to what only such a trace has is named.
for damage in 'rm pages' 'truncate -s 100000 pages' "rm $(basename "$(find "$TRACE" -name 'events-*' | sort -V | sed -n 2p)")"; do
    rm -rf damaged
    cp -r "$TRACE" damaged
    (cd damaged && $damage)
    for command in verify "replay -a"; do
        # shellcheck disable=SC2086 # The command has a flag.
        run damaged "$REPRISE" $command damaged
        expect_complaint damaged exit=65
        check grep -q "its ${damage##* } file" "$WORK/damaged.err"
    done
done

record --keep-last 2M python3 -I -S churn.py
check [ "$(grep -c 'outgrown --keep-last' "$WORK/record.err")" = 1 ]
expect_partial_replay "$TRACE" "$WORK/record.out"
expect_suffix

rm -rf "$TRACE"
start_service "$REPRISE" record -o "$TRACE" --keep-last 4M "$TOOLS/service" calm
ask early
ask flood
ask exec
"$REPRISE" save "$service" -o saved 7>&-
ask later
expect_partial_replay saved service.out
check [ "$(grep -c '^early\|^later' "$WORK/replay.out")" = 0 ]
expect_line replay '^exec:'
check "$REPRISE" verify saved

run taken "$REPRISE" save "$service" -o saved
expect_complaint taken exit=73
run stranger "$REPRISE" save $$ -o other
expect_complaint stranger exit=69
run nobody "$REPRISE" save 2147483647 -o other
expect_complaint nobody exit=69
check [ ! -e other ]

# A recorder that is killed leaves its window too.
"$REPRISE" save "$service" -o again 7>&-
kill -KILL "$service"
exec 7>&-
wait "$service" || true
run cut "$REPRISE" replay -a "$TRACE"
expect_outcome cut exit=65
check grep -q 'is truncated' "$WORK/cut.err"
expect_line cut '^later:'

# A window of time moves on too.
has_dropped() {
    [[ ! -e $TRACE/events-1 && -n $(find "$TRACE" -name 'events-*') ]]
}

rm -rf "$TRACE"
start_service "$REPRISE" record -o "$TRACE" --keep-last 200ms "$TOOLS/service"
ask early
await has_dropped
stop_service
expect_partial_replay "$TRACE" service.out

# Nothing but --snapshot-interval would begin an epoch so soon in a window of an hour.
rm -rf "$TRACE"
start_service "$REPRISE" record -o "$TRACE" --keep-last 1h --snapshot-interval 10ms "$TOOLS/service"
ask early
await test -e "$TRACE/events-4"
ask late
stop_service
expect_partial_replay "$TRACE" service.out
expect_same service.out "$WORK/replay.out"
expect_later_starts "$TRACE" service.out
check [ -s "$WORK/later.writes" ]
