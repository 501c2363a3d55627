# shellcheck shell=bash
# Calls with awkward buffers, lengths and flags return and write the same natively, recorded and replayed.
# `make test-calls` sets the seeds.

steady_part() {
    sed 's/ ~.*//' "$WORK/$1.out"
}

for ((seed = ${FIRST_SEED:-1}; seed < ${FIRST_SEED:-1} + ${SEEDS:-1}; seed++)); do
    for company in alone threaded shared; do
        echo "awkward $seed 2000 $company"
        run native "$TOOLS/awkward" "$seed" 2000 "$company" </dev/null
        expect_outcome native exit=0
        expect_line native '^1999 '
        round_trip exit=0 "$TOOLS/awkward" "$seed" 2000 "$company" </dev/null
        steady_part native >"$WORK/expected"
        steady_part record >"$WORK/found"
        expect_same "$WORK/expected" "$WORK/found"
    done
done
