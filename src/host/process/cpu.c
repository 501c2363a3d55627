#include "host/process/cpu.h"

#include <asm/hwcap2.h>
#include <cpuid.h>
#include <sys/auxv.h>

#include "host/base/report.h"

bool cpu_is_supported(void) {
    unsigned features = 0;
    unsigned unused;
    __get_cpuid(1, &unused, &unused, &features, &unused);
    if (!(features & bit_SSE4_2) || !(features & bit_OSXSAVE)) {
        return failure(
            "this processor lacks SSE4.2 or XSAVE; use a newer machine, or a newer virtual CPU model");
    }
    if (!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE)) {
        return failure(
            "the FSGSBASE instructions are off; they need Linux 5.9 or later, booted without nofsgsbase");
    }
    return true;
}
