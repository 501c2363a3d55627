# shellcheck shell=bash
# Given a bad pointer for every argument, each syscall does what it does unrecorded, or is missing.

cat >every.c <<'END'
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
int main(void) {
    /* These take no arguments that could make them fail, and would hang up, sleep, fork or crash. */
    static const char skipped[472] = {[SYS_vhangup] = 1, [SYS_pause] = 1, [SYS_sync] = 1, [SYS_fork] = 1,
        [SYS_vfork] = 1, [SYS_clone] = 1, [SYS_rt_sigreturn] = 1, [335] = 1, [336] = 1};
    /* No mapping, process, descriptor, signal or command has this number. */
    const long bad = 0x7f000001;
    if (geteuid() == 0 && setuid(65534) != 0) return 1;
    for (int number = 0; number < (int)sizeof skipped; number++) {
        if (skipped[number] || (number > 336 && number < 424)) continue;
        if (fork() == 0) _exit(syscall(number, bad, bad, bad, bad, bad, bad) == -1 ? errno : 0);
        int status;
        wait(&status);
        printf("%d %d\n", number, WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
    }
}
END
gcc -o every every.c
./every >native
round_trip exit=0 ./every
check test "$(grep -c 'comparing memory' "$WORK/record.err")" = 0

# 38 is ENOSYS.
paste native "$WORK/record.out" | awk '$2 != $4' >different
awk '$4 != 38' different >wrong
expect_same /dev/null wrong
check test "$(wc -l <different)" -le 25
