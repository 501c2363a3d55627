# shellcheck shell=bash
# The flags that change what the program is told of the machine.

round_trip exit=0 --num-cores=7 nproc
expect_line replay '^7$'

cat >features.c <<'END'
#include <stdio.h>
int main(void) { printf("%d %d\n", !!__builtin_cpu_supports("sse2"), !!__builtin_cpu_supports("avx512f")); }
END
gcc -o features features.c
round_trip exit=0 --disable-avx-512 ./features
expect_line replay '^1 0$'
[[ $(./features) == '1 1' ]] || echo "Left out hiding AVX-512, as this processor has none to hide."

# The lazy binder's xsave must store the same components while recording and in replay.
cat >levels.c <<'END'
#include <stdio.h>
#define HAS(name) !!__builtin_cpu_supports(name)
int main(void) { printf("%d %d %d %d\n", HAS("sse4.2"), HAS("avx2"), HAS("aes"), HAS("avx512f")); }
END
gcc -Wl,-z,lazy -o levels levels.c
round_trip exit=0 --audit --cpu x86-64-v2 ./levels
expect_line replay '^1 0 0 0$'
round_trip exit=0 --audit --cpu x86-64-v3 ./levels
expect_line replay "^1 $(./levels | cut -d' ' -f2) 0 0$"

# Generated code is told the same where cpuid can be made to fault. Elsewhere it is held to one core.
cat >generated.c <<'END'
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
int main(void) {
    static const volatile char features[] = "\x53\xb8\1\0\0\0\x0f\xa2\x89\xc8\x5b\xc3";
    int (*ask)(void) = memcpy(mmap(0, 99, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), (void *)features, 12);
    printf("AVX %d\n", ask() >> 28 & 1);
}
END
gcc -o generated generated.c
if grep -qw cpuid_fault /proc/cpuinfo; then
    round_trip exit=0 --cpu x86-64-v2 ./generated
    expect_line replay '^AVX 0$'
fi
round_trip exit=0 --cpu x86-64-v2 --without cpuid-faulting ./generated
expect_line replay "^$(./generated)$"
run notes "$REPRISE" traceinfo "$TRACE"
expect_line notes '"one-core"'

run level "$REPRISE" record --cpu pentium true
expect_complaint level exit=2

# An audit asks which pages are in use at every event. With --without, it must find out as on an older kernel.
run scanning "$TOOLS/deny" pagemap-scan "$REPRISE" record -o scanning --audit true
expect_outcome scanning signal=SYS
run record "$TOOLS/deny" pagemap-scan "$REPRISE" record -o reading --audit --without pagemap-scan date +%N
expect_outcome record exit=0
expect_replay reading
