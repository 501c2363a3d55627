// rdrand and rdseed replay their values, even for a program that never asks cpuid whether it has them.
#include "support/check.h"

static bool kernel_lists(const char *flag) {
    static char text[16384];
    int fd = open("/proc/cpuinfo", O_RDONLY);
    CHECK(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    return strstr(text, flag) != NULL;
}

int main(void) {
    skip_unless(kernel_lists(" rdrand") && kernel_lists(" rdseed"), "rdrand or rdseed");
    uint64_t sum = 0;
    for (int i = 0; i < 20; i++) {
        uint64_t wide = 0;
        uint64_t narrow = -1;
        __asm__ volatile("1: rdrand %0; jnc 1b; 2: rdseed %w1; jnc 2b" : "=r"(wide), "+r"(narrow) : : "cc");
        CHECK(narrow >> 16 == UINT64_MAX >> 16);
        sum += wide + narrow;
    }
    SAY("%lx", sum);
}
