# shellcheck shell=bash
# The program sees the arguments, environment, descriptors and terminal that it would see unrecorded.

# looks_the_same COMMAND...
looks_the_same() {
    run native "$@"
    round_trip "$(<"$WORK/native.outcome")" "$@"
    expect_same "$WORK/native.out" "$WORK/record.out"
    expect_same "$WORK/native.err" "$WORK/program.err"
}

looks_the_same printf '[%s]\n' '' 'two words' -o --audit
looks_the_same env
looks_the_same readlink /proc/self/exe
looks_the_same cat /proc/self/cmdline /proc/self/comm
looks_the_same sh -c 'umask; pwd; ulimit -n; ulimit -s; exit 42'
looks_the_same sh -c 'cat <&7' 7</dev/null
looks_the_same python3 -c 'import os; print([os.dup(0) for _ in range(20)])' 5</dev/null

round_trip exit=0 -v ADDED=one --env=OTHER=two=2 printenv ADDED OTHER
check [ "$(<"$WORK/record.out")" = $'one\ntwo=2' ]

rm -r "$TRACE"
on_terminal "$REPRISE" record -o "$TRACE" sh -c 'test -t 0 && test -t 1 && echo terminal >/dev/tty' >screen
check grep -q '^terminal' screen

# With -n it also sees its own code unchanged, where a busy syscall site would otherwise be patched.
cat >patched.c <<'END'
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int main(void) {
    char before[8];
    memcpy(before, getppid, sizeof before);
    for (int lap = 0; lap < 100; lap++) getppid();
    puts(memcmp(before, getppid, sizeof before) == 0 ? "untouched" : "patched");
}
END
gcc -fPIE -pie -o patched patched.c
round_trip exit=0 ./patched
expect_line replay '^patched$'
round_trip exit=0 -n ./patched
expect_line replay '^untouched$'
