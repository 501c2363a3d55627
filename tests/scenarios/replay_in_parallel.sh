# shellcheck shell=bash
# Programs that keep to themselves replay on other cores. Output stays in order, and a failure anywhere counts.

use_private_trace_directory
cat >main.sh <<'END'
seq 100000
for round in 1 2 3 4 5 6 7 8 9 10 11 12; do
    date +%N >"silent$round" &
    date "+$round %N"
done
./copy +%N >copied
wait
cat silent* copied
END
cp /usr/bin/date copy
echo "differs from the original" >>copy
round_trip exit=0 sh main.sh
check [ "$(wc -l <"$WORK/replay.out")" = 100025 ]
kept_copy=$(find "$TRACE" -name 'file-*' -exec cmp -s {} copy ';' -print)

# `seq` prints more than a pipe holds, so a replay whose output is not read cannot get past it in order. If it
# opens the trace's copy of a later program all the same, another core is replaying that.
cat >hold.py <<'END'
"""Usage: hold.py early|late FILE COMMAND...   Says when the command must open the file: before or after its
output is read."""
import ctypes, select, shutil, subprocess, sys
when, file, *command = sys.argv[1:]
IN_OPEN, libc = 0x20, ctypes.CDLL(None)
watcher = libc.inotify_init()
assert libc.inotify_add_watch(watcher, file.encode(), IN_OPEN) >= 0
def is_opened(patience):
    return bool(select.select([watcher], [], [], patience)[0])
with subprocess.Popen(command, stdout=subprocess.PIPE) as replay:
    select.select([replay.stdout], [], [])
    assert is_opened(60) if when == "early" else not is_opened(0), f"the file was not opened {when}"
    shutil.copyfileobj(replay.stdout, sys.stdout.buffer)
assert is_opened(0), "the file was never opened"
sys.exit(replay.returncode)
END

one_core=$(grep -oP '^Cpus_allowed_list:\s+\K\d+' /proc/self/status)
run alone python3 -I hold.py late "$kept_copy" taskset --cpu-list "$one_core" "$REPRISE" replay -a "$TRACE"
expect_outcome alone exit=0
expect_same "$WORK/record.out" "$WORK/alone.out"

(($(env -u OMP_NUM_THREADS nproc) > 1)) || skip "one core replays in order, and there is no other."

run parallel python3 -I hold.py early "$kept_copy" "$REPRISE" replay -a "$TRACE"
expect_outcome parallel exit=0
expect_same "$WORK/record.out" "$WORK/parallel.out"

# The damage is met on the other core, and nowhere else.
chmod u+w "$kept_copy"
printf damage | dd of="$kept_copy" bs=1 seek=5000 conv=notrunc status=none
run damaged python3 -I hold.py early "$kept_copy" "$REPRISE" replay -a "$TRACE"
expect_complaint damaged exit=65
expect_mention damaged 'copy, has changed'
