# shellcheck shell=bash
# When the Nth write of `pack` or of unpacking fails, or the disk fills there, the command says so, the trace is
# unharmed, and nothing is left lying about. `make test-faults` tries every N.

use_private_trace_directory
mkdir temporary
export TMPDIR=$PWD/temporary
echo 'int main(void) { return 0; }' | gcc -g -static -x c -o program -
objcopy --only-keep-debug program program.debug
objcopy --strip-debug --add-gnu-debuglink=program.debug program
round_trip exit=0 ./program
"$REPRISE" pack -o whole.tar.zst "$TRACE" 2>/dev/null

# try_each MODE OUTCOME COMMAND...: the command finds a fresh copy of the trace in `place`.
try_each() {
    local number complaints=0
    for ((number = 1; ; number += ${STEP:-4})); do
        echo "$1 $number ${*:3}"
        rm -rf place struck
        mkdir place
        cp -r "$TRACE" place/trace
        run command "$TOOLS/sabotage" "$1" "$number" struck "$REPRISE" "${@:3}"
        check "$REPRISE" verify place/* >/dev/null
        check [ -z "$(find temporary place -mindepth 1 '(' -path 'temporary/*' -o -name 'incoming*' ')')" ]
        [[ -e struck ]] || break
        if [[ $(<"$WORK/command.outcome") != exit=0 ]]; then
            expect_complaint command "$2"
            check [ "$(ls place)" = trace ]
            complaints=$((complaints + 1))
        fi
    done
    check [ "$complaints" -gt 0 ]
    expect_outcome command exit=0
}

for mode in fail fill; do
    try_each "$mode" exit=73 pack place/trace
    try_each "$mode" exit=73 pack -o place/new.tar.zst place/trace
    try_each "$mode" exit=65 ps whole.tar.zst
done
