# shellcheck shell=bash
# The recorder's tables grow with the program. One that cannot says so, and the program runs on.

round_trip exit=0 "$TOOLS/capacity" mappings
round_trip exit=0 "$TOOLS/capacity" huge

record "$TOOLS/capacity" objects
expect_outcome record exit=0
check [ "$(head -n 1 "$WORK/record.err")" = 'round 0' ]
expect_mention record 'maps more files and shared areas at once than can be followed'

# A program that starts with 200 segments.
options=()
for ((index = 1; index <= 200; index++)); do
    echo "char piece$index __attribute__((section(\".piece$index\"))) = 1;"
    options+=("-Wl,--section-start=.piece$index=$(printf %x $((0x10000000 + index * 0x100000)))")
done >pieces.c
echo 'int puts(const char *); int main(void) { return puts(piece200 ? "whole" : "") < 0; }' >>pieces.c
check gcc -no-pie pieces.c "${options[@]}" -o pieces
check [ "$(readelf --segments pieces | grep -c LOAD)" -gt 200 ]
round_trip exit=0 ./pieces
expect_line replay '^whole$'

# With too little address space for the recorder, a program runs unrecorded, and only then is that said.
# shellcheck disable=SC2016 # The recorded shell expands it.
"$REPRISE" record -o limited sh -c 'echo $$ >pid; read -r line; exec echo "$line"' < <(
    await test -s pid
    prlimit --pid "$(<pid)" --as=$((1 << 30))
    echo unharmed
) >"$WORK/limited.out" 2>"$WORK/limited.err"
expect_line limited '^unharmed$'
expect_mention limited 'runs unrecorded: it could not attach'
