// The upper halves of the vector registers survive syscalls and handlers, and gathers work.
#include "support/signals.h"

#include <immintrin.h>

HANDLER(clobber) {
    __asm__ volatile("vzeroall" ::: "xmm0", "xmm1", "xmm2", "xmm3");
    signals_counted++;
}

__attribute__((target("avx2"))) static void compute(void) {
    static int table[8];
    fill_random(table, sizeof table);
    __m256i reversed = _mm256_i32gather_epi32(table, _mm256_set_epi32(0, 1, 2, 3, 4, 5, 6, 7), 4);
    __m256i sum = reversed;
    __m256i step = _mm256_set1_epi32(1);
    long number = SYS_getpid;
    __asm__ volatile("syscall" : "+a"(number), "+x"(sum) : : "rcx", "r11");
    unsigned laps = 0;
    for (; signals_counted < 5; laps++) {
        __asm__ volatile("vpaddd %1, %0, %0" : "+x"(sum) : "x"(step));
    }
    unsigned lanes[8];
    _mm256_storeu_si256((__m256i *)lanes, sum);
    for (int i = 0; i < 8; i++) {
        CHECK(lanes[i] == table[7 - i] + laps);
    }
    SAY_BYTES(lanes);
}

int main(void) {
    skip_unless(__builtin_cpu_supports("avx2"), "AVX2");
    start_ticking(clobber, SA_RESTART, 2000);
    compute();
}
