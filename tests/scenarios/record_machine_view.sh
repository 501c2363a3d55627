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
