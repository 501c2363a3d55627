# shellcheck shell=bash
# A script's command lines end as they did under a release, and leave what they did. Each line is run under both,
# so the status written here is the release's.

# shellcheck source=tests/releases/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support.sh"

# ends OUTCOME ARGUMENT...
ends() {
    echo "$REPRISE ${*:2}"
    run command "$REPRISE" "${@:2}"
    expect_outcome command "$1"
}

# shellcheck disable=SC2016 # The recorded shell expands its own words.
try_recording() {
    ends exit=0 record -o trace echo hello
    ends exit=3 record sh -c 'exit 3'
    ends signal=TERM record sh -c 'kill $$'
    ends exit=4 sh -c 'exit 4'
    ends exit=0 record -p 1 -w -n -v A=b --num-cores 2 --time-slice 1000 --audit true
    check [ -d "$(<"$WORK/command.out")" ]
    ends exit=0 record -h --seed 7 --without breakpoints --without pagemap-scan --keep-on-failure -o gone true
    check [ ! -e gone ]
    ends exit=0 record --cpu x86-64-v2 --disable-avx-512 --no-file-cloning --no-read-cloning true
    ends exit=0 record --cpu x86-64-v3 true
    for window in 64M 2G 30s 5min 1h; do
        ends exit=0 record --keep-last "$window" --snapshot-interval 500ms true
    done
    ends exit=2 record
    ends exit=2 record --time-slice soon true
    ends exit=69 record ./missing
    ends exit=69 record --attach 2147483647 --duration 0.5
    ends exit=73 record -o trace true

    ends exit=0 hunt --runs 2 -j 1 --timeout 59.5 --fail-on never true
    ends exit=1 hunt --seeds 1..2 -o failure false
    ends exit=2 hunt
    ends exit=69 hunt ./missing
    ends exit=73 hunt -o failure true

    start_service "$REPRISE" record -o running --keep-last 64M "$TOOLS/service" calm
    ask first
    # shellcheck disable=SC2154 # The harness sets it.
    ends exit=0 save "$service" -o saved
    ends exit=73 save "$service" -o saved
    stop_service
    ends exit=2 save
    ends exit=69 save $$
}

try_reading() {
    local command
    cp -r trace cut
    truncate -s -1 cut/events
    for command in 'replay -a' ps dump verify; do
        read -ra words <<<"$command"
        ends exit=0 "${words[@]}" trace
        ends exit=0 "${words[@]}" sh-0
        ends exit=65 "${words[@]}" cut
        ends exit=65 "${words[@]}" missing
    done
    ends exit=0 trace -a
    ends exit=0 -M replay -aq --no-saved-states trace
    ends exit=7 replay -e trace -- -nx -batch -ex 'quit 7'
    ends exit=2 replay -a -s 0 trace
    ends exit=2 replay -p no-such-process trace
    ends exit=2 replay --at-output 'never printed' trace
    ends exit=69 replay -d ./missing trace
    ends exit=0 dump trace 2-3
    ends exit=2 dump --json --perfetto trace
    ends exit=0 traceinfo trace
    ends exit=65 traceinfo missing
    ends exit=0 ls -ltr
    ends exit=66 ls missing
    run command bash -c '"$@" >/dev/full' - "$REPRISE" dump trace
    expect_outcome command exit=74
}

try_keeping() {
    ends exit=0 pack trace
    ends exit=0 pack -o packed.tar.zst --debug-dir . trace
    ends exit=73 pack -o packed.tar.zst trace
    ends exit=65 pack missing
    ends exit=0 mv trace ./moved
    ends exit=73 mv moved ./saved
    ends exit=65 mv missing other
    ends exit=2 mv moved
    ends exit=0 rm moved
    ends exit=0 rm -f cut
    ends exit=65 rm moved
    ends exit=2 rm
}

try_the_rest() {
    local command
    ends exit=2
    ends exit=0 --version
    ends exit=0 help record
    ends exit=0 gdbinit
    ends exit=0 completion bash
    ends exit=0 completion zsh
    ends exit=0 doctor
    run command "$TOOLS/deny" ptrace "$REPRISE" doctor
    expect_outcome command exit=69
    for command in $(commands_of "$RELEASED"); do
        ends exit=2 "$command" --no-such-flag
    done
    ln -s "$REPRISE" rr
    check grep -q '^rr version [0-9]' <(./rr --version)
}

# try_all DIRECTORY
try_all() {
    mkdir "$WORK/$1"
    cd "$WORK/$1" || exit
    _RR_TRACE_DIR=$PWD/traces
    try_recording
    try_reading
    try_keeping
    try_the_rest
}

as_released try_all released
try_all today
