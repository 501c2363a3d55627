// A handler starts with clean floating-point state, and whatever it does there is undone on return.
#include "support/signals.h"

#include <fenv.h>

HANDLER(clobber) {
    CHECK(fegetround() == FE_TONEAREST && fesetround(FE_DOWNWARD) == 0);
    __asm__ volatile("vzeroall" ::: "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7");
    signals_counted++;
}

int main(void) {
    skip_unless(__builtin_cpu_supports("avx"), "AVX");
    char before[32];
    char after[32] = {0};
    long laps = 0;
    fill_random(before, sizeof before);
    CHECK(fesetround(FE_UPWARD) == 0);
    start_ticking(clobber, 0, 2000);
    __asm__ volatile("vmovdqu %[before], %%ymm7\n"
                     "movl $0, %[counted]\n"
                     "1: inc %[laps]\n"
                     "cmpl $3, %[counted]\n"
                     "jl 1b\n"
                     "vmovdqu %%ymm7, %[after]"
                     : [after] "=m"(after), [laps] "+r"(laps), [counted] "+m"(signals_counted)
                     : [before] "m"(before)
                     : "xmm7", "cc");
    stop_ticking();
    CHECK(memcmp(before, after, sizeof before) == 0 && fegetround() == FE_UPWARD);
    SAY("%ld laps", laps);
}
