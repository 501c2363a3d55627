# shellcheck shell=bash
# A release's traces replay if it made them under chaos scheduling, or kept them from a hunt.

# shellcheck source=tests/releases/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support.sh"

for seed in 1 2 3 4; do
    replay_programs chaos --chaos --seed="$seed"
done

for seed in 1 2 3 4; do
    as_released record --chaos --seed="$seed" python3 -IS -c 'import threading
order = []
threads = [threading.Thread(target=lambda name=name: [order.append(name) for _ in range(50)]) for name in "abc"]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
print("".join(order), id(order))'
    expect_outcome record exit=0
    expect_replay "$TRACE"
done
expect_same_description "$TRACE"
expect_json traceinfo <<<'assert int(data["chaos_seed"]) == 4, data'

run hunt "$RELEASED" hunt --seeds 1..1 -o failure sh -c 'date +%N; exit 1'
expect_outcome hunt exit=1
expect_same_replay failure
expect_same failure/output.txt "$WORK/replay.out"
