# shellcheck shell=bash
# A release's traces replay, with or without patched syscalls and --audit, and its directory of traces stays in use.

# shellcheck source=tests/releases/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support.sh"

cat >script <<'END'
date +%N
od -An -N 64 /dev/urandom | sort
python3 -c 'import random, time; print(random.random(), time.time())'
(echo "$$ complains" >&2; exit 4)
exit 3
END
for flags in '' -n --audit '--cpu=x86-64-v2 --num-cores=3'; do
    # shellcheck disable=SC2086 # They are several words, or none.
    as_released record $flags sh script
    expect_outcome record exit=3
    expect_replay "$TRACE"
    expect_same_description "$TRACE"
done

run syscalls "$REPRISE" ask syscalls --name read --path /dev/urandom "$TRACE"
expect_outcome syscalls exit=0
expect_line syscalls 'read\([0-9]</dev/urandom>, ".*, [0-9]+\) = [0-9]+$'

run released-marked "$RELEASED" -M replay -a "$TRACE"
run marked "$REPRISE" -M replay -a "$TRACE"
expect_line marked '^\[rr [0-9]+ [0-9]+\]'
expect_same "$WORK/released-marked.out" "$WORK/marked.out"

# After an upgrade, old and new traces share a directory and its store.
run record "$RELEASED" record date +%N
expect_replay
run new "$REPRISE" record date +%N
run new-replay "$REPRISE" replay -a date-1
expect_outcome new-replay exit=0
expect_same "$WORK/new.out" "$WORK/new-replay.out"
check "$REPRISE" rm date-1
check "$REPRISE" mv date-0 old
expect_replay old
check "$REPRISE" rm old
