# shellcheck shell=bash
# Recordings, replays and removals share one trace directory at once, and none harms another.

use_private_trace_directory

work() {
    local round trace
    for ((round = 0; round < ${ROUNDS:-4}; round++)); do
        "$REPRISE" record -p 5 sh -c 'date +%N' >"$1.recorded" 5>"$1.path"
        trace=$(<"$1.path")
        "$REPRISE" verify "$trace" >/dev/null
        "$REPRISE" replay -a "$trace" >"$1.replayed"
        expect_same "$1.recorded" "$1.replayed"
        "$REPRISE" rm "$trace"
    done
}

workers=()
for worker in 1 2 3 4 5 6; do
    work "$worker" 2>>errors &
    workers+=($!)
done
for worker in "${workers[@]}"; do
    wait "$worker" || fail "$(<errors)"
done
check [ ! -s errors ]
check [ -z "$(find "$_RR_TRACE_DIR" -mindepth 1 -not -name .store -not -name 'memo-*')" ]
