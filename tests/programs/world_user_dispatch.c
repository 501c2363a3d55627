// A program's own Syscall User Dispatch traps its calls, and neither the recorder's nor a child's.
#include "support/process.h"
#include "support/signals.h"
#include "support/thread.h"

#include <linux/audit.h>
#include <sys/prctl.h>

enum { USER_DISPATCH = 2, EMULATED = 4242 };

static volatile char selector;

// Its syscall is the one that an exempt range covers.
long exempt_getpid(void);
__asm__(".text; exempt_getpid: mov $39, %eax; syscall; ret");

HANDLER(emulate) {
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    CHECK(info->si_code == USER_DISPATCH && info->si_arch == AUDIT_ARCH_X86_64);
    CHECK(info->si_syscall == SAVED(RAX) && (greg_t)info->si_call_addr == SAVED(RIP));
    SAVED(RAX) += EMULATED;
}

static int dispatch(long mode, const void *start, long size, const volatile char *chooser) {
    return prctl(PR_SET_SYSCALL_USER_DISPATCH, mode, start, size, chooser);
}

static long blocked_call(long number) {
    selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    long result = syscall(number, -1, -1, -1, -1);
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    return result;
}

THREAD(call_freely) {
    return (void *)blocked_call(SYS_getpid);
}

static void child_calls_freely(void) {
    CHECK(blocked_call(SYS_getpid) == getpid());
}

static void use_bad_selector(void) {
    CHECK(dispatch(PR_SYS_DISPATCH_ON, NULL, 0, &selector) == 0);
    selector = 7;
    getppid();
}

static void use_missing_selector(void) {
    dispatch(PR_SYS_DISPATCH_ON, NULL, 0, (char *)4096);
    getppid();
}

int main(void) {
    const pid_t own = getpid();
    handle(SIGSYS, emulate, 0);
    CHECK_FAILS(dispatch(99, NULL, 0, NULL), EINVAL);
    CHECK_FAILS(dispatch(PR_SYS_DISPATCH_OFF, NULL, 0, &selector), EINVAL);
    CHECK_FAILS(dispatch(PR_SYS_DISPATCH_ON, &own, -1, &selector), EINVAL);
    CHECK(dispatch(PR_SYS_DISPATCH_ON, exempt_getpid, 8, &selector) == 0);
    // The recorder patches a site that is used often, and serves some calls without the kernel.
    const long numbers[] = {SYS_getpid, SYS_rt_sigaction, SYS_exit_group, SYS_clone, SYS_execve, 5000};
    for (size_t index = 0; index < 2 * COUNT(numbers); index++) {
        CHECK(blocked_call(numbers[index / 2]) == numbers[index / 2] + EMULATED);
    }
    selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    long exempt = exempt_getpid();
    CHECK(selector == SYSCALL_DISPATCH_FILTER_BLOCK);
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    CHECK(exempt == own && join_thread(start_thread(call_freely, 0)) == own);
    expect_exit(start_child(child_calls_freely), 0);
    expect_killed(start_child(use_bad_selector), SIGSYS);
    expect_killed(start_child(use_missing_selector), SIGSEGV);
    CHECK(dispatch(PR_SYS_DISPATCH_OFF, NULL, 0, NULL) == 0 && blocked_call(SYS_getpid) == own);
    SAY("%d", own);
}
