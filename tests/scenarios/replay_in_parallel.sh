# shellcheck shell=bash
# Programs that keep to themselves replay on other cores. Output stays in order, and a failure anywhere counts.

cat >main.sh <<'END'
for round in 1 2 3 4 5 6 7 8 9 10 11 12; do
    date +%N >"silent$round" &
    date "+$round %N"
    ./copy +%N >>copies
done
wait
cat silent* copies
END
cp /usr/bin/date copy
echo "differs from the original" >>copy
round_trip exit=0 sh main.sh
check [ "$(wc -l <"$WORK/replay.out")" = 36 ]

run alone taskset --cpu-list "$(grep -oP '^Cpus_allowed_list:\s+\K\d+' /proc/self/status)" "$REPRISE" replay -a "$TRACE"
expect_same "$WORK/record.out" "$WORK/alone.out"

# Whichever member of the crew claims that program finds its file gone.
for file in "$TRACE"/file-*; do
    if cmp -s "$file" copy; then
        rm "$file"
    fi
done
run damaged "$REPRISE" replay -a "$TRACE"
expect_complaint damaged exit=65
check grep -q 'copy, is missing' "$WORK/damaged.err"
