# shellcheck shell=bash
# Paths may have spaces, other scripts and a trailing slash. Whatever bytes a trace holds stay text.

export _RR_TRACE_DIR="$WORK/мои traces/"
cp /bin/echo '日本 語'
odd=$'\e[2J\a"\\\n\x7f\xc2\x9b\xff\xed\xa0\x80é'
run record "$REPRISE" './日本 語' "$odd" ''
expect_outcome record exit=0

for trace in '日本 語-0' '../мои traces/日本 語-0/' "$_RR_TRACE_DIR日本 語-0/"; do
    expect_replay "$trace"
    for command in ps dump traceinfo; do
        run listing "$REPRISE" "$command" "$trace"
        expect_outcome listing exit=0
        check [ ! -s "$WORK/listing.err" ]
    done
done
run implied "$REPRISE" "$_RR_TRACE_DIR日本 語-0/" -a
expect_same "$WORK/record.out" "$WORK/implied.out"
"$REPRISE" pack -o 'packed 語.tar.zst' 2>/dev/null
run implied "$REPRISE" 'packed 語.tar.zst' -a
expect_same "$WORK/record.out" "$WORK/implied.out"
check [ "$("$REPRISE" ls)" = '日本 語-0' ]

run ps "$REPRISE" ps --json
expect_json ps <<'END'
assert data[0]["command"] == ["./日本 語", '\x1b[2J\a"\\\n\x7f\x9b' + "\ufffd" * 4 + "é", ""], data
END

mv "$_RR_TRACE_DIR/日本 語-0" "$_RR_TRACE_DIR/$odd"
{
    "$REPRISE" ls
    "$REPRISE" ls -l
    "$REPRISE" ls --json
    "$REPRISE" ps "$odd"
    "$REPRISE" ps --json "$odd"
    "$REPRISE" traceinfo "$odd"
    "$REPRISE" dump --perfetto "$odd"
    "$REPRISE" _complete replay ''
    "$REPRISE" ps "missing $odd" 2>&1 || true
} >everything
check python3 -c 'import re
assert not re.search("[\0-\b\v-\x1f\x7f-\x9f]", open("everything", "rb").read().decode())'
