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

run level "$REPRISE" record --cpu pentium true
expect_complaint level exit=2

# An audit asks which pages are in use at every event. With --without, it must find out as on an older kernel.
run scanning "$TOOLS/deny" pagemap-scan "$REPRISE" record -o scanning --audit true
expect_outcome scanning signal=SYS
run record "$TOOLS/deny" pagemap-scan "$REPRISE" record -o reading --audit --without pagemap-scan date +%N
expect_outcome record exit=0
expect_replay reading
