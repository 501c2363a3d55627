// What a handler writes to its context takes effect: registers, vector registers, the mask and the pc.
#include "support/signals.h"

extern const char loop_start[];
extern const char loop_end[];

static int value;

HANDLER(end_loop) {
    if (SAVED(RIP) < (greg_t)loop_start || SAVED(RIP) >= (greg_t)loop_end) {
        return;
    }
    ucontext_t *saved = context;
    SAVED(RIP) = (greg_t)loop_end;
    SAVED(RBX) = value;
    saved->uc_mcontext.fpregs->_xmm[3].element[0] = value + 1;
    sigaddset(&saved->uc_sigmask, SIGALRM);
}

int main(void) {
    value = random_value();
    long general = 0;
    long laps = 0;
    int vector = 0;
    start_ticking(end_loop, 0, 2000);
    __asm__ volatile("pcmpeqd %%xmm3, %%xmm3\n"
                     "loop_start: inc %[laps]\n"
                     "jmp loop_start\n"
                     "loop_end: movd %%xmm3, %[vector]"
                     : "+b"(general), [laps] "+r"(laps), [vector] "=r"(vector)
                     :
                     : "xmm3", "cc");
    CHECK(general == value && vector == value + 1 && is_blocked(SIGALRM));
    SAY("%ld after %ld laps", general, laps);
}
