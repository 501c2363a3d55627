# shellcheck shell=bash
# A mapped file is stored once for all traces, and a file that has changed is stored anew.

use_private_trace_directory

# stored_copy TRACE FILE: the inode of the trace's copy of the file.
stored_copy() {
    local entry
    for entry in "$1"/file-*; do
        if cmp -s "$entry" "$2"; then
            stat -c %i "$entry"
            return
        fi
    done
    fail "$1 has no copy of $2"
}

cp /usr/bin/date program
"$REPRISE" record -o first ./program +%N >first.out
"$REPRISE" record -o second ./program +%N >second.out
in_first=$(stored_copy first program)
check [ "$(stored_copy second program)" = "$in_first" ]
check [ "$(stat -c %i program)" != "$in_first" ]
check [ -n "$(find "$_RR_TRACE_DIR/.store" -inum "$in_first")" ]
check [ -z "$(find first second -name 'file-*' -links -3)" ]

# The same name, inode, size and modification time, with other contents.
touch -r program timestamp
sed 's/GNU coreutils/GNU COREUTILS/' /usr/bin/date >program
touch -r timestamp program
"$REPRISE" record -o third ./program +%N >third.out
in_third=$(stored_copy third program)
check [ "$in_third" != "$in_first" ]

rm -rf first
for trace in second third; do
    "$REPRISE" replay -a "$trace" >replayed
    expect_same "$trace.out" replayed
done
