# shellcheck shell=bash
# Random memory calls have the results and effects that they have natively, and replay. SEEDS sets how many runs.

modes=(--audit -n "--keep-last=1h --snapshot-interval=1ms")
for ((seed = 1; seed <= ${SEEDS:-9}; seed++)); do
    run native "$TOOLS/memory_calls" "$seed" 150
    expect_outcome native exit=0
    read -ra flags <<<"${modes[seed % ${#modes[@]}]}"
    round_trip exit=0 "${flags[@]}" "$TOOLS/memory_calls" "$seed" 150
    expect_same "$WORK/native.out" "$WORK/record.out"
    [[ ${flags[0]} != --keep-last* ]] || expect_later_starts "$TRACE" "$WORK/record.out"
done
