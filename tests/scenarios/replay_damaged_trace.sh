# shellcheck shell=bash
# A damaged trace is reported as such. Whatever replay prints before it notices is still right.

round_trip exit=0 sh -c 'date +%N; od -An -N 20000 /dev/urandom; date +%N'
size=$(stat -c %s "$TRACE/events")

# rejected_after COMMAND...: runs the command on a copy, since the mapped files belong to other traces too.
rejected_after() {
    echo "damage: $*"
    rm -rf damaged
    cp -r "$TRACE" damaged
    chmod -R u+w damaged
    "$@"
    run replay "$REPRISE" replay -a damaged
    expect_complaint replay exit=65
    check cmp -n "$(stat -c %s "$WORK/replay.out")" "$WORK/replay.out" "$WORK/record.out"
}

# invert_byte OFFSET
invert_byte() {
    local byte
    byte=$(od -An -tu1 -j "$1" -N 1 damaged/events)
    printf '%b' "\\0$(printf %o $((byte ^ 255)))" | dd of=damaged/events bs=1 seek="$1" conv=notrunc status=none
}

for offset in 0 $((size / 4)) $((size / 2)) $((size * 3 / 4)) $((size - 1)); do
    rejected_after invert_byte "$offset"
    rejected_after truncate -s "$offset" damaged/events
done
check grep -qi truncated "$WORK/replay.err"

rejected_after rm damaged/events
rejected_after rm damaged/version
rejected_after truncate -s 0 damaged/version
rejected_after sed -i -E 's/[0-9]+/99999/' damaged/version
rejected_after find damaged -name 'file-*' -delete
rejected_after find damaged -name 'file-*' -exec truncate -s 100 {} +

expect_replay "$TRACE"
