// Chaos steps a thread by the trap flag, which the thread must never see: not through pushf, r11 after a
// syscall or a signal frame. Its own traps still reach it, once each.
#include "support/signals.h"
#include "support/thread.h"

#include <ucontext.h>

enum { TRAP_FLAG = 0x100, ROUNDS = 40 };

static _Thread_local int traps;

HANDLER(count_trap) {
    const ucontext_t *interrupted = context;
    CHECK(info->si_code == SI_KERNEL && !(interrupted->uc_mcontext.gregs[REG_EFL] & TRAP_FLAG));
    traps++;
}

// Steps begin after a syscall, so each of these follows one closely.
#define AFTER_SYSCALL(instructions)                                                                          \
    ({                                                                                                       \
        long value = SYS_getppid;                                                                            \
        __asm__ volatile("syscall; lea -128(%%rsp), %%rsp; " instructions "; lea 128(%%rsp), %%rsp"          \
                         : "+a"(value)                                                                       \
                         :                                                                                   \
                         : "rcx", "r11", "memory", "cc");                                                    \
        value;                                                                                               \
    })

THREAD(look_for_flag) {
    for (int round = 1; round <= ROUNDS; round++) {
        CHECK(!(AFTER_SYSCALL("pushfq; pop %0") & TRAP_FLAG));
        CHECK(!(AFTER_SYSCALL("pushfw; popw %w0") & TRAP_FLAG));
        CHECK(!(AFTER_SYSCALL("push %%r11; popfq; pushfq; pop %0") & TRAP_FLAG));
        CHECK(!(AFTER_SYSCALL("mov $39, %k0; syscall; mov %%r11, %0") & TRAP_FLAG)); // getpid
        AFTER_SYSCALL("int3");
        CHECK(traps == round);
    }
    SAY("thread %d took %d traps", gettid(), traps);
    return NULL;
}

int main(void) {
    struct sigaction action = {.sa_sigaction = count_trap, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGTRAP, &action, NULL) == 0);
    run_threads(2, look_for_flag);
}
