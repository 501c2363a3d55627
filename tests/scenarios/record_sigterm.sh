# shellcheck shell=bash
# SIGTERM sent to the recorder is passed on to the program.

cat >script <<'END'
trap 'echo "terminated after $laps laps"; exit 9' TERM
laps=0
: >ready
while ((SECONDS < 100)); do ((laps++)); done
END
cat >launch <<'END'
echo $$ >recorder
exec "$@"
END

run record sh launch "$REPRISE" record -o "$TRACE" bash script &
await test -e ready
kill -TERM "$(<recorder)"
wait
expect_outcome record exit=9
expect_line record '^terminated after [0-9]+ laps$'
expect_replay "$TRACE"
