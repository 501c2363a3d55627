// A handler's frame lies just below the red zone of the interrupted code, which it leaves intact.
#include "support/signals.h"

enum { RED_ZONE = 128, LARGEST_FRAME = 32 * 1024, DIRECTION_FLAG = 0x400 };

HANDLER(check_frame) {
    uintptr_t below = SAVED(RSP) - RED_ZONE;
    uintptr_t vectors = (uintptr_t)((ucontext_t *)context)->uc_mcontext.fpregs;
    CHECK((uintptr_t)context < (uintptr_t)info && (uintptr_t)info < vectors && vectors < below);
    CHECK(below - (uintptr_t)context < LARGEST_FRAME && vectors % 64 == 0);
    CHECK((uintptr_t)__builtin_frame_address(0) % 16 == 0);
    CHECK((__builtin_ia32_readeflags_u64() & DIRECTION_FLAG) == 0);
    if ((SAVED(EFL) & DIRECTION_FLAG) != 0) {
        signals_counted++;
    }
}

int main(void) {
    long canary = random_value();
    long changed = canary;
    long laps = 0;
    start_ticking(check_frame, 0, 2000);
    __asm__ volatile("mov %[changed], -128(%%rsp)\n"
                     "std\n"
                     "1: inc %[laps]\n"
                     "cmpl $3, %[counted]\n"
                     "jl 1b\n"
                     "cld\n"
                     "xor -128(%%rsp), %[changed]"
                     : [changed] "+r"(changed), [laps] "+r"(laps)
                     : [counted] "m"(signals_counted)
                     : "memory", "cc");
    stop_ticking();
    CHECK(changed == 0);
    SAY("%ld survived %ld laps", canary, laps);
}
