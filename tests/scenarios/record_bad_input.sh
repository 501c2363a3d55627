# shellcheck shell=bash
# What cannot be recorded gets one line of explanation, and leaves nothing behind.

use_private_trace_directory

# refuses OUTCOME WORD COMMAND...: the explanation must contain WORD.
refuses() {
    run refusal "${@:3}"
    expect_complaint refusal "$1"
    grep -qiF -- "$2" "$WORK/refusal.err" || fail "no mention of '$2' in: $(<"$WORK/refusal.err")"
    check [ ! -s "$WORK/refusal.out" ]
    check [ ! -e "$TRACE" ]
    check [ -z "$(ls "$_RR_TRACE_DIR" 2>/dev/null)" ]
}

# cannot_start WORD PROGRAM
cannot_start() {
    refuses exit=69 "$1" "$REPRISE" record "$2"
    refuses exit=69 "$1" "$REPRISE" record -o "$TRACE" "$2"
}

echo 'echo ran' >not-executable
printf '#!/no/such/interpreter\n' >no-interpreter
chmod +x no-interpreter
mkdir directory
as --32 -o narrow.o <<'END'
.globl _start
_start:
    mov $1, %eax
    xor %ebx, %ebx
    int $0x80
END
ld -m elf_i386 -o narrow narrow.o

cannot_start no-such-program no-such-program
cannot_start missing ./missing
cannot_start not-executable ./not-executable
cannot_start no-interpreter ./no-interpreter
cannot_start directory ./directory
cannot_start 32-bit ./narrow

refuses exit=69 5.11 "$TOOLS/deny" dispatch "$REPRISE" record echo ran
refuses exit=69 ptrace "$TOOLS/deny" ptrace "$REPRISE" record echo ran

mkdir existing
echo precious >existing/file
refuses exit=73 existing "$REPRISE" record -o existing echo ran
check [ "$(ls -A existing)" = file ]
refuses exit=73 existing/file "$REPRISE" record -o existing/file/trace echo ran
check grep -qx precious existing/file
if ((EUID != 0)); then
    mkdir -m 500 unwritable
    refuses exit=73 unwritable "$REPRISE" record -o unwritable/trace echo ran
fi

refuses exit=2 no-such-flag "$REPRISE" record --no-such-flag echo ran
refuses exit=2 soon "$REPRISE" record --time-slice=soon echo ran
refuses exit=2 gravity "$REPRISE" record --without=gravity echo ran
refuses exit=2 '' "$REPRISE" record
