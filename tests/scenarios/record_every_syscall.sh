# shellcheck shell=bash
# Given a bad pointer for every argument, each syscall is recorded and does what it does unrecorded. Only those that
# docs/compatibility.md lists are missing instead.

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
        pid_t child = fork();
        if (child == 0) _exit(syscall(number, bad, bad, bad, bad, bad, bad) == -1 ? errno : 0);
        int status;
        wait(&status);
        printf("%d %d %d\n", number, WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), child);
    }
}
END
gcc -o every every.c
./every >native
round_trip exit=0 ./every
check test "$(grep -c 'comparing memory' "$WORK/record.err")" = 0
expect_all_recorded

# The children print nothing, so the replay's output does not show whether their calls are in the trace.
run dump "$REPRISE" dump --json "$TRACE"
expect_json dump native "$WORK/record.out" <(gcc -E -dM -include sys/syscall.h -x c /dev/null) <<'END'
import collections, errno, re
native, recorded = ([tuple(map(int, line.split())) for line in open(name)] for name in arguments[:2])
names = {int(number): name for name, number in re.findall(r"__NR_(\w+) (\d+)", open(arguments[2]).read())}
names.update({453: "map_shadow_stack", 462: "mseal"})  # newer than some systems' headers
missing = ["rseq", "userfaultfd", "map_shadow_stack"]

calls = collections.defaultdict(list)
for event in data:
    if event["stop"] == "syscall":
        calls[event["pid"]].append(event)

assert len(native) == len(recorded) > 370, len(recorded)
for (number, expected, _), (_, found, pid) in zip(native, recorded):
    name = names.get(number, number)
    assert found == (errno.ENOSYS if name in missing else expected), (name, expected, found)
    if name not in ("exit", "exit_group") and found >= 0:
        assert calls[pid], f"the trace lacks the child that calls {name}"
        call = calls[pid][-1]
        assert call["result"] == -found if found else "error" not in call, (name, found, call)
        assert call["syscall"] == name or number > 450 or number not in names, (name, call)
END
