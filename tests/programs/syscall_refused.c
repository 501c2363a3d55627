// What the recorder cannot record is withheld, in ways that programs already cope with.
// test: no-native
#include "support/check.h"

#include <cpuid.h>

int main(void) {
    static _Alignas(32) char area[32];
    CHECK_FAILS(syscall(SYS_rseq, area, sizeof area, 0, 0), ENOSYS);
    CHECK_FAILS(syscall(SYS_io_uring_setup, 1, area), ENOSYS);
    CHECK_FAILS(syscall(SYS_io_setup, 1, area), ENOSYS);
    CHECK_FAILS(syscall(SYS_userfaultfd, 1), ENOSYS);
    CHECK_FAILS(open("/dev/userfaultfd", O_RDONLY), ENOENT);
    CHECK_FAILS(syscall(SYS_memfd_create, "pulseaudio", 0), ENOSYS);
    CHECK_FAILS(syscall(SYS_madvise, (uintptr_t)area & -4096, 4096, 102), EINVAL);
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
