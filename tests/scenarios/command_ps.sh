# shellcheck shell=bash
# ps lists each process with its parent, its way of ending and its command.

cat >script <<'END'
echo $$
sh -c 'echo $$; exit 4'
(echo $BASHPID; exit 5)
sh -c 'echo $$; kill -TERM $$'
exit 6
END
round_trip exit=6 bash script
{ read -r root && read -r execed && read -r forked && read -r killed; } <"$WORK/record.out"

{
    printf '%s\t%s\t%s\t%s\n' PID PPID EXIT CMD
    printf '%s\t%s\t%s\t%s\n' "$root" -- 6 'bash script'
    printf '%s\t%s\t%s\t%s\n' "$execed" "$root" 4 'sh -c echo $$; exit 4'
    printf '%s\t%s\t%s\t%s\n' "$forked" "$root" 5 '(forked without exec)'
    printf '%s\t%s\t%s\t%s\n' "$killed" "$root" -15 'sh -c echo $$; kill -TERM $$'
} >expected
run ps "$REPRISE" ps "$TRACE"
expect_outcome ps exit=0
expect_same expected "$WORK/ps.out"

# Children are listed as they were born, whichever of them gets to run first.
rm -r "$TRACE"
cat >script <<'END'
echo $$
for _ in {1..100}; do
    : &
    echo $!
done
wait
END
round_trip exit=0 bash script
run ps "$REPRISE" ps "$TRACE"
tail -n +2 "$WORK/ps.out" | cut -f1 >listed
expect_same "$WORK/record.out" listed
