// Calls and returns to addresses that hold no code, and a handler that sends itself the fault it caught.
#include "support/mapping.h"
#include "support/signals.h"

#include <setjmp.h>
#include <sys/syscall.h>

static sigjmp_buf recovery;
static siginfo_t caught;

static void recover(int number, siginfo_t *info, void *context) {
    (void)context;
    caught = *info;
    siglongjmp(recovery, number);
}

static void branch_to(uintptr_t address, bool by_return, int code) {
    if (sigsetjmp(recovery, 1) == 0) {
        if (by_return) {
            __asm__ volatile("sub $128, %%rsp; push %0; ret" : : "r"(address));
        }
        __asm__ volatile("sub $128, %%rsp; call *%0" : : "r"(address));
    }
    CHECK(caught.si_code == code);
    SAY("%d faulted at %p", getpid(), caught.si_addr);
}

static uintptr_t wild_address;

HANDLER(return_wildly) {
    SAVED(RIP) = (greg_t)wild_address;
}

// As after an overflow in a handler that has overwritten its frame.
static void leave_handler_for(uintptr_t address, int code) {
    wild_address = address;
    caught.si_code = 0;
    handle(SIGUSR1, return_wildly, 0);
    CHECK(sigsetjmp(recovery, 1) != 0 || raise(SIGUSR1) != 0);
    CHECK(caught.si_code == code);
}

int main(void) {
    use_alternate_stack(0);
    handle(SIGSEGV, recover, SA_ONSTACK);
    leave_handler_for(0x4141414141414141, SI_KERNEL);
    leave_handler_for(8, SEGV_MAPERR);
    for (int by_return = 0; by_return <= 1; by_return++) {
        branch_to(0x4141414141414141, by_return, SI_KERNEL);
        branch_to(0, by_return, SEGV_MAPERR);
        branch_to((uintptr_t)map_private(PAGE), by_return, SEGV_ACCERR);
    }

    siginfo_t again = caught;
    if (sigsetjmp(recovery, 1) == 0) {
        caught.si_addr = NULL;
        CHECK(syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGSEGV, &again) == 0);
    }
    CHECK(caught.si_addr == again.si_addr);
}
