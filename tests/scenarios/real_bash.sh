# shellcheck shell=bash
# A script started by its #! line, with subshells, pipes, traps, background jobs and its own stdin.

cat >script <<'END'
#!/bin/bash
trap 'echo "trapped in $$"' USR1
read -r word
echo "read $word, drew $RANDOM $SRANDOM at $EPOCHREALTIME"
for i in 1 2 3; do
    (echo "job $i is $BASHPID") &
done
wait
kill -USR1 $$
diff <(seq 3) <(seq 3) && echo "same in $(echo "$BASHPID")"
yes | head -n 1
echo "complaint from $$" >&2
exit 3
END
chmod +x script

round_trip exit=3 ./script <<<"typed"
expect_line record '^read typed, drew [0-9]+ '
expect_line record '^trapped in [0-9]+$'
expect_line record '^same in [0-9]+$'
check [ "$(grep -c '^job ' "$WORK/record.out")" = 3 ]
check grep -q '^complaint from' "$WORK/replay.err"
