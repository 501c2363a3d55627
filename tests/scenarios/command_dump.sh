# shellcheck shell=bash
# dump lists events in order, with syscalls by name and result, and can be held to a range.

length=$((RANDOM % 500 + 1000))
head -c "$length" /dev/zero >input
round_trip exit=0 sh -c 'echo $$; exec wc -l input'
read -r pid <"$WORK/record.out"

run dump "$REPRISE" dump "$TRACE"
expect_outcome dump exit=0
expect_line dump "^[0-9]+ pid $pid tid $pid syscall read = $length\$"
expect_line dump "^[0-9]+ pid $pid tid $pid syscall getpid = $pid\$"
grep -E '^[0-9]+ ' "$WORK/dump.out" >events
check sort -n -s -c events

# expect_range ARGUMENT FIRST LAST
expect_range() {
    awk -v first="$2" -v last="$3" '$1 >= first && $1 <= last' events >expected
    check [ -s expected ]
    run range "$REPRISE" dump "$TRACE" "$1"
    expect_outcome range exit=0
    grep -E '^[0-9]+ ' "$WORK/range.out" >found
    expect_same expected found
}

event=$(awk -v size="$length" '$7 == "read" && $9 == size { event = $1 } END { print event }' events)
expect_range "$event" "$event" "$event"
expect_range "$((event - 5))-$event" $((event - 5)) "$event"
