// The bytes of cpuid, rdtsc and syscall inside other instructions, or in a table in .text, stay as they are.
#include "support/check.h"

extern const uint16_t table_in_text[];
__asm__(".pushsection .text\n"
        "table_in_text: cpuid; rdtsc; syscall; cpuid\n"
        ".popsection");

int main(void) {
    uint64_t immediate;
    __asm__ volatile("movabs $0xa20f050f310fa20f, %0" : "=r"(immediate));
    CHECK(memcmp(&immediate, table_in_text, sizeof immediate) == 0);
    // The expected value is kept inverted, so that a blind patch could not change it too.
    static volatile uint64_t inverted = ~0xa20f050f310fa20f;
    CHECK(immediate == ~inverted);
    SAY("%lx in %d", immediate, getpid());
}
