// cpuid answers differently on each core.
#include "support/process.h"

#include <cpuid.h>

static void identify(int core) {
    static const unsigned leaves[] = {0, 1, 4, 7, 11, 13, 0x1234, 0x80000000, 0x80000001, 0x8000001e};
    unsigned answers[COUNT(leaves)][3][4];
    for (size_t leaf = 0; leaf < COUNT(leaves); leaf++) {
        for (unsigned subleaf = 0; subleaf < 3; subleaf++) {
            unsigned *answer = answers[leaf][subleaf];
            __cpuid_count(leaves[leaf], subleaf, answer[0], answer[1], answer[2], answer[3]);
        }
    }
    CHECK(answers[0][0][0] >= 1 && (answers[1][0][3] & bit_SSE2) != 0);
    SAY("core %d has APIC id %u", core, answers[1][0][1] >> 24);
    SAY_BYTES(answers);
}

int main(void) {
    on_each_core(identify);
}
