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
    record "$@"
    wait
    expect_outcome record exit=0
    expect_line record '^xxxxxxx$'
    run replay "$REPRISE" replay -a "$TRACE"
    expect_complaint replay exit=65
    check grep -qE 'diverged in process [0-9]+, thread [0-9]+, at event [0-9]+, address 0x' "$WORK/replay.err"
}

record_with_outsider python3 watch.py
check grep -q 'registers had other values while recording: .*rdx=0x1' "$WORK/replay.err"

# A divergence can also keep the replay from ever reaching its next event.
cat >wait.c <<'END'
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
int main(void) {
    volatile char *memory = mmap(0, 1, PROT_READ, MAP_SHARED, open("shared", O_RDWR), 0);
    close(open("changed", O_RDONLY));
    while (*memory == 0) continue;
    write(1, "xxxxxxx\n", 8);
}
END
gcc -O2 -w -o wait wait.c
record_with_outsider ./wait
check grep -q 'a loop that does not end' "$WORK/replay.err"

record_with_outsider --audit python3 watch.py
check grep -q "memory differs in the 256 bytes at $(head -n 1 "$WORK/record.out")" "$WORK/replay.err"
