# shellcheck shell=bash
# Replay echoes stdout and stderr in recorded order, across processes, and nothing that went elsewhere.

cat >script <<'END'
for writer in a b c; do
    for line in 1 2 3 4 5 6 7 8; do
        echo "$writer out $line"
        echo "$writer err $line" >&2
    done &
done
wait
echo hidden >file
echo hidden | cat >/dev/null
END

"$REPRISE" record -o "$TRACE" sh script >>recorded 2>&1
"$REPRISE" replay -a "$TRACE" >>replayed 2>&1
check [ "$(grep -cE '^[abc] (out|err) [1-8]$' recorded)" = 48 ]
expect_same recorded replayed

run quiet "$REPRISE" replay -a -q "$TRACE"
expect_outcome quiet exit=0
check [ ! -s "$WORK/quiet.out" ]
check [ ! -s "$WORK/quiet.err" ]
