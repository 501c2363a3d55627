// Mask registers and the upper sixteen vector registers are part of the state that a signal strikes.
#include "support/signals.h"

__attribute__((target("avx512f"))) HANDLER(clobber) {
    __asm__ volatile("vpxord %%zmm30, %%zmm30, %%zmm30; kxorw %%k3, %%k3, %%k3" ::: "xmm30", "k3");
    signals_counted++;
}

// Only the odd lanes count, and no general register changes from lap to lap.
__attribute__((target("avx512f"))) static void compute(void) {
    static const int one = 1;
    unsigned lanes[16] = {0};
    __asm__ volatile("kmovw %k[mask], %%k3\n"
                     "vpxord %%zmm30, %%zmm30, %%zmm30\n"
                     "1: vpaddd %[one]%{1to16%}, %%zmm30, %%zmm30%{%%k3%}\n"
                     "cmpl $5, %[signals]\n"
                     "jl 1b\n"
                     "vmovdqu32 %%zmm30, %[lanes]"
                     : [lanes] "=m"(lanes)
                     : [mask] "r"(0xaaaa), [one] "m"(one), [signals] "m"(signals_counted)
                     : "xmm30", "k3", "cc");
    for (int i = 0; i < 16; i += 2) {
        CHECK(lanes[i] == 0 && lanes[i + 1] == lanes[1] && lanes[1] > 0);
    }
    SAY("%u laps", lanes[1]);
}

int main(void) {
    skip_unless(__builtin_cpu_supports("avx512f"), "AVX-512");
    start_ticking(clobber, SA_RESTART, 2000);
    compute();
}
