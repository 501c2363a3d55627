# shellcheck shell=bash
# Each file of a trace, and a packed trace, is cut at many offsets and has a bit flipped at each. `verify` names
# the file, and replay prints nothing wrong. `make test-faults` tries many more offsets.

round_trip exit=0 sh -c 'echo first; sleep 0.5; od -An -N 2000 /dev/urandom; echo last'
cp -r "$TRACE" damaged
"$REPRISE" pack -o whole.tar.zst damaged 2>/dev/null

# flip_bit FILE OFFSET
flip_bit() {
    local byte
    byte=$(od -An -tu1 -j "$2" -N 1 "$1")
    printf '%b' "\\0$(printf %o $((byte ^ 1 << $2 % 8)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

cut_at() {
    truncate -s "$2" "$1"
}

# expect_refusal TRACE PATTERN
expect_refusal() {
    run verify "$REPRISE" verify "$1"
    expect_complaint verify exit=65
    grep -qE "$2" "$WORK/verify.err" || fail "$(<"$WORK/verify.err") does not match $2"
    run replay "$REPRISE" replay -a "$1"
    if [[ $(<"$WORK/replay.outcome") == exit=0 ]]; then
        expect_same "$WORK/record.out" "$WORK/replay.out" # the damage was to something that it does not read
    else
        expect_complaint replay exit=65
        check cmp -n "$(stat -c %s "$WORK/replay.out")" "$WORK/replay.out" "$WORK/record.out"
    fi
}

# try_offsets HARM FILE COUNT TRACE PATTERN. The last bytes, a newline or a tar's padding, mean nothing.
try_offsets() {
    local size offset step
    size=$(($(stat -c %s "$2") * 9 / 10))
    step=$((size / ($3 * ${DENSITY:-1}) + 1))
    cp "$2" original
    for ((offset = size - 1; offset >= 0; offset -= step)); do
        echo "$1 $2 $offset"
        "$1" "$2" "$offset"
        expect_refusal "$4" "$5"
        cp original "$2"
    done
}

try_offsets flip_bit damaged/events 6 damaged 'byte [0-9]+ of its events file'
try_offsets cut_at damaged/events 6 damaged 'cut short'
try_offsets flip_bit damaged/version 9 damaged 'version file|format [0-9]'
try_offsets cut_at damaged/version 2 damaged 'version file'
try_offsets cut_at whole.tar.zst 2 whole.tar.zst 'truncated|not a trace'
for copy in damaged/file-*; do
    try_offsets flip_bit "$copy" 1 damaged "${copy#*/}, its copy of .* has changed"
    [[ -z ${DENSITY-} ]] || try_offsets cut_at "$copy" 1 damaged "${copy#*/}, its copy of .* has changed"
done
check "$REPRISE" verify damaged whole.tar.zst
