# shellcheck shell=bash
# A release's gdb commands still exist, and a session on its trace gets the same answers. That also holds with the
# release's script, which people keep in a file, and today's server.

# shellcheck source=tests/releases/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support.sh"

# gdb_commands_of EXECUTABLE: those that its script adds or replaces. Hooks are not for users to call.
gdb_commands_of() {
    "$1" gdbinit >script.gdb
    gdb -nx -batch -x script.gdb -ex 'help all' | grep -vxFf <(gdb -nx -batch -ex 'help all') |
        sed -nE '/^hook/d; s/ -- .*//p' | sort -u
}

gdb_commands_of "$REPRISE" >today
gdb_commands_of "$RELEASED" >released
check grep -qx when released
gone=$(comm -23 released today)
[[ -z $gone ]] || fail "these gdb commands are gone: $gone"

cat >program.c <<'END'
#include <stdio.h>
#include <unistd.h>
int total;
int square(int number) {
    return number * number;
}
int main(void) {
    for (int lap = 1; lap <= 5; lap++) {
        total += square(lap);
        dprintf(1, "lap %d of process %d\n", lap, getpid());
    }
}
END
gcc -g -o program program.c
as_released record ./program
expect_outcome record exit=0

# `run` takes an event, here the program's third line of output.
event=$("$RELEASED" dump "$TRACE" | awk '/ syscall write / && ++writes == 3 { print $1 }')
cat >session.gdb <<END
set confirm off
echo BEGIN\n
break square if number == 4
continue
when
when-ticks
when-tid
elapsed-time
monitor when
checkpoint
info checkpoints
print square(12)
last total
reverse-stepi
reverse-next
reverse-step
when-ticks
delete
watch -l total
reverse-continue
delete
restart 1
reverse-finish
print lap
delete checkpoint 1
info checkpoints
seek-ticks 1000
when-ticks
run $event
print total
run
when-ticks
continue
print total
echo END\n
info timeline
END

# expect_answers NAME: it has every line of the release's session, in order. The rest depends on how gdb connected.
expect_answers() {
    expect_outcome "$1" exit=0
    expect_line "$1" '^Step [0-9]+; '
    sed -n '/^BEGIN$/,/^END$/p' "$WORK/$1.out" >"$1.answers"
    if grep '^<' <(diff --minimal released.answers "$1.answers") >&2; then
        fail "the session $1 lacks these lines"
    fi
}

run released "$RELEASED" replay -q "$TRACE" -- -nx -batch -x session.gdb
expect_answers released
expect_line released '^total is about to change from 5 to 14$'
run today "$REPRISE" replay -q "$TRACE" -- -nx -batch -x session.gdb
expect_answers today

"$RELEASED" gdbinit >script.gdb
"$REPRISE" replay -q -s 0 "$TRACE" 2>server.err &
server=$!
trap 'kill "$server" 2>/dev/null || true' EXIT
await grep -q extended-remote server.err
run kept gdb -nx -batch -x script.gdb -ex 'set sysroot /' \
    -ex "target extended-remote $(grep -oE '127\.0\.0\.1:[0-9]+' server.err | head -n 1)" -x session.gdb "$PWD/program"
expect_answers kept
