# shellcheck shell=bash
# However quickly the room for a trace runs out, the trace keeps nearly all that fitted, and that replays.

# Each line follows 8 KiB that do not compress. The other process says little, and so is never due to be drained.
cat >flood.c <<'END'
#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int count, char **words) {
    static char noise[8192];
    puts("begun");
    fflush(stdout);
    if (fork() != 0) return wait(NULL) < 0;
    for (int file = count > 1 ? creat(words[1], 0600) : -1; write(file, noise, sizeof noise) > 0;) continue;
    for (int line = 1; line <= 2000; line++) {
        getrandom(noise, sizeof noise, 0);
        dprintf(1, "%d %d\n", line, noise[0]);
    }
}
END
gcc -static -w -o flood flood.c

# expect_most_kept TRACE LEAST-LINES
expect_most_kept() {
    expect_outcome record exit=0
    expect_mention record 'carries on unrecorded'
    run replay "$REPRISE" replay -a "$1"
    expect_cut_short replay
    check cmp -n "$(stat -c %s "$WORK/replay.out")" "$WORK/replay.out" "$WORK/record.out"
    local lines fitted=$(($(stat -c %s "$1/events") / 8192))
    lines=$(wc -l <"$WORK/replay.out")
    ((lines >= $2 && lines >= fitted * 9 / 10 - 6)) || fail "$lines lines replay, and about $fitted fitted"
}

for kibibytes in 1000 1500 4000; do
    (ulimit -f "$kibibytes" && record ./flood)
    expect_most_kept "$TRACE" 100
done

unshare -Urm true || skip "no file system can be mounted here"
mkdir small
# record_on_small_disk SIZE [ARGUMENT]
record_on_small_disk() {
    rm -rf kept
    # shellcheck disable=SC2016 # The inner shell expands them.
    run record unshare -Urm sh -ec 'mount -t tmpfs -o "size=$1" none small
        _RR_TRACE_DIR=$PWD/small "$0" record -o small/trace ./flood $2; cp -r small/trace kept' "$REPRISE" "$@"
}
for size in 2m 5m; do
    record_on_small_disk "$size"
    expect_most_kept kept 100
done

# The program itself takes all the room, before anything was due to be written.
record_on_small_disk 4m small/filler
expect_most_kept kept 1
