// Traps with known values in the x87, SSE and, where there are any, AVX registers.
#include <stdio.h>

int main(void) {
    static const int values[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    if (__builtin_cpu_supports("avx")) {
        puts("with AVX");
        fflush(stdout);
        __asm__ volatile("vmovdqu %0, %%ymm9" : : "m"(values) : "xmm9");
    }
    __asm__ volatile("movdqu %0, %%xmm3; fld1; mov $0x1234, %%r13; int3" : : "m"(values) : "xmm3", "r13");
    return 0;
}
