# shellcheck shell=bash
# Memory that an unrecorded process changes cannot be replayed. Replay says where it noticed, and what differed.

cat >watch.py <<'END'
import ctypes, mmap, os
with open("shared", "r+b") as file:
    memory = mmap.mmap(file.fileno(), 4096)
print(hex(ctypes.addressof(ctypes.c_char.from_buffer(memory))), flush=True)
with open("changed") as gate:
    gate.read()
os.write(1, b"x" * memory[0] + b"\n")
END
mkfifo changed

record_with_outsider() {
    head -c 4096 /dev/zero >shared
    (
        exec 3>changed
        printf '\007' | dd of=shared conv=notrunc status=none
    ) &
    record "$@" python3 watch.py
    wait
    expect_outcome record exit=0
    expect_line record '^xxxxxxx$'
    run replay "$REPRISE" replay -a "$TRACE"
    expect_complaint replay exit=65
    check grep -qE 'diverged in process [0-9]+, thread [0-9]+, at event [0-9]+, address 0x' "$WORK/replay.err"
}

record_with_outsider
check grep -q 'registers had other values while recording: .*rdx=0x1' "$WORK/replay.err"

record_with_outsider --audit
check grep -q "memory differs in the 256 bytes at $(head -n 1 "$WORK/record.out")" "$WORK/replay.err"
