// What the recorder cannot record is withheld, in ways that programs already cope with.
// test: no-native
#include "support/check.h"

#include <cpuid.h>

int main(void) {
    static _Alignas(32) char area[32];
    CHECK_FAILS(syscall(SYS_rseq, area, sizeof area, 0, 0), ENOSYS);
    CHECK(syscall(SYS_pkey_alloc, 0, 0) == -1);
    unsigned eax;
    unsigned ebx;
    unsigned ecx;
    unsigned edx;
    __cpuid(1, eax, ebx, ecx, edx);
    CHECK((ecx & bit_RDRND) == 0);
    __cpuid_count(7, 0, eax, ebx, ecx, edx);
    CHECK((ebx & (bit_RDSEED | bit_RTM)) == 0 && (ecx & bit_RDPID) == 0);
    __cpuid_count(13, 1, eax, ebx, ecx, edx);
    CHECK((eax & (bit_XSAVEOPT | bit_XSAVEC)) == 0);
    SAY("%x %x %x %x", eax, ebx, ecx, edx);
}
