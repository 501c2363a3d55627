# shellcheck shell=bash
# What the recorder refused or left out stays with the trace, and every reader says so.

use_private_trace_directory
cat >asks.c <<'END'
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int count, char **words) {
    if (fork() == 0) return open("/dev/dri/card0", O_RDWR) >= 0;
    wait(0);
    open("/dev/dri/card0", O_RDWR);
    dprintf(1, "%d\n", getpid());
    while (count > 1 && access(words[1], F_OK) != 0) usleep(1000);
}
END
gcc -w -o asks asks.c
told='^reprise: gap in process [0-9]+ after event [1-9][0-9]*, and in 1 more: is told that a GPU'

# expect_told TRACE
expect_told() {
    local command
    for command in 'replay -a' ps verify; do
        # shellcheck disable=SC2086 # It may be two words.
        run reader "$REPRISE" $command "$1"
        check grep -qE "$told" "$WORK/reader.err"
    done
    run info "$REPRISE" traceinfo "$1"
    expect_json info <<'END'
assert [(gap["class"], gap["kind"]) for gap in data["gaps"]] == [("refused", "device")] * 2, data["gaps"]
assert any("rseq" in text for text in data["standing_changes"])
END
}

round_trip exit=0 ./asks
check [ "$(wc -l <"$WORK/record.err")" = 1 ]
expect_told "$TRACE"
expect_outcome reader exit=0
run ps "$REPRISE" ps --json "$TRACE"
expect_same /dev/null "$WORK/ps.err"
run dump "$REPRISE" dump --json "$TRACE"
expect_json ps "$WORK/dump.out" <<'END'
events = json.load(open(arguments[0]))
for process in data:
    gap, = process["gaps"]
    following = [event for event in events if event["pid"] == gap["pid"] == process["pid"] and
                 event["event"] > gap["after_event"] and event["stop"] == "syscall"]
    assert (following[0]["syscall"], following[0]["error"]) == ("openat", "ENOENT"), following[0]
END
check "$REPRISE" pack -o packed.tar.zst "$TRACE" 2>/dev/null
expect_told packed.tar.zst
check "$REPRISE" mv "$TRACE" ./moved
expect_told ./moved

# The events have long been dropped, and the recorder is killed.
"$REPRISE" record -o "$TRACE" --keep-last 1s --snapshot-interval 20ms ./asks stop >/dev/null 2>&1 &
recorder=$!
await test -e "$TRACE/events-3"
await test ! -e "$TRACE/events-2"
kill -KILL "$recorder"
wait "$recorder" || true
touch stop
expect_told "$TRACE"

round_trip exit=0 date
for command in 'replay -a -q' ps verify; do
    # shellcheck disable=SC2086 # It may be several words.
    run reader "$REPRISE" $command "$TRACE"
    expect_same /dev/null "$WORK/reader.err"
done

# A filter from outside traps a call that the runtime makes for itself, and so it cannot go on.
cat >trap.c <<'END'
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char **words) {
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_stat, 0, 1),
                                  BPF_STMT(BPF_RET, SECCOMP_RET_TRAP), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
    execv(words[1], words + 1);
}
END
gcc -w -o trap trap.c
rm -r "$TRACE"
run record ./trap "$REPRISE" record -o "$TRACE" env /bin/true
expect_mention record 'cannot go on recording'
run ps "$REPRISE" ps "$TRACE"
expect_mention ps 'is killed by the recorder, which cannot go on: a seccomp filter'

# A divergence points at what may have caused it.
cat >outsider.py <<'END'
import mmap, subprocess, sys
file = open("shared", "r+b")
memory = mmap.mmap(file.fileno(), 0)
child = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
child.stdout.readline()
memory[0] = 7
child.communicate()
END
cat >watch.py <<'END'
import mmap, os
file = open("shared", "r+b")
memory = mmap.mmap(file.fileno(), 0)
print(flush=True)
os.read(0, 1)
os.write(1, b"x" * memory[0] + b"\n")
END
head -c 4096 /dev/zero >shared
rm -r "$TRACE"
run record python3 -IS outsider.py "$REPRISE" record -o "$TRACE" python3 -IS watch.py
run replay "$REPRISE" replay -a "$TRACE"
expect_outcome replay exit=65
check grep -qE 'diverged .*; the cause may be the gap in process [0-9]+ .*: shares memory with process' "$WORK/replay.err"
