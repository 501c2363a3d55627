# shellcheck shell=bash
# What the recorder cannot follow still runs, with a warning.

cat >share.py <<'END'
import mmap, subprocess, sys
with open("shared", "r+b") as file:
    memory = mmap.mmap(file.fileno(), 0)
sys.exit(subprocess.call(sys.argv[1:]) if sys.argv[1:] else print("mapped"))
END
head -c 4096 /dev/zero >shared
run record python3 share.py "$REPRISE" record -o "$TRACE" python3 share.py
expect_outcome record exit=0
check grep -q '^reprise: .* shares memory with process [0-9]*, which is not recorded' "$WORK/record.err"

# Between recorded processes there is nothing to warn of.
round_trip exit=0 python3 share.py python3 share.py
expect_same /dev/null "$WORK/record.err"

cat >small.s <<'END'
.globl _start
_start: mov $1, %eax; mov $7, %ebx; int $0x80
END
as --32 -o small.o small.s
ld -m elf_i386 -o small small.o
if ./small 2>/dev/null || (($? == 7)); then
    round_trip exit=0 sh -c './small; echo "status $?"'
    expect_line replay '^status 7$'
    check grep -q '^reprise: .* runs unrecorded: it is a 32-bit program' "$WORK/record.err"
else
    echo "Left out a 32-bit program, which this kernel cannot run."
fi

if ((EUID == 0)); then
    cp /usr/bin/id id
    chown 65534 id
    chmod u+s id
    record sh -c './id -u; true'
    ./id -u >native
    expect_same native "$WORK/record.out"
    check grep -q '^reprise: .* gains privileges, which runs unrecorded' "$WORK/record.err"
fi
