# shellcheck shell=bash
# The kernel puts a loader, or a whole program, where the recorder wants to be. A huge stack limit makes it.

[[ $(ulimit -Hs) == unlimited ]] || skip "the stack's limit cannot be raised"
cat >where.c <<'END'
#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>
int main(void) {
    struct timespec now;
    unsigned long pair[2], vdso = getauxval(AT_SYSINFO_EHDR);
    FILE *vector = fopen("/proc/self/auxv", "r");
    while (fread(pair, sizeof pair, 1, vector) == 1 && pair[0] != AT_SYSINFO_EHDR) continue;
    clock_gettime(CLOCK_REALTIME, &now);
    printf("%#lx %ld %s\n", vdso, now.tv_nsec, pair[1] == vdso ? "listed" : "stale");
    return memcmp((void *)vdso, ELFMAG, SELFMAG) != 0 || ((Elf64_Phdr *)getauxval(AT_PHDR))->p_type > PT_PHDR;
}
END
gcc -g -o dynamic where.c
gcc -static-pie -o static where.c

# One limit puts the top of the mappings well inside the range, and one a few pages above its start.
top=$((0x7ffffffff000 - 0x100000))
for program in dynamic static; do
    for base in 0x7ea000000000 0x7e8000008000; do
        # shellcheck disable=SC2016 # The inner shell expands it.
        command=(sh -c 'ulimit -s "$1" && exec "$2"' sh $(((top - base) / 1024)) "./$program")
        if vdso=$(setarch -R "${command[@]}" 2>/dev/null | cut -d' ' -f1) && [[ -n $vdso ]]; then
            check [ $((vdso > base - 0x400000 && vdso < base)) = 1 ]
        fi
        round_trip exit=0 --audit "${command[@]}"
        expect_all_recorded
        [[ ! -e /proc/sys/kernel/ns_last_pid ]] || expect_line replay ' listed$'
    done
done
