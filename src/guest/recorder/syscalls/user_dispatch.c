#include "guest/recorder/syscalls/user_dispatch.h"

#include <sys/prctl.h>

#include "guest/recorder/base/threads.h"
#include "guest/recorder/base/user_memory.h"

/* Since Linux 6.17. The range is the one that traps, and not the one that is exempt. */
#define MODE_INCLUSIVE 2

static long give_to_kernel(const struct user_dispatch *setting, uint64_t selector) {
    return sys(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, setting->mode, setting->start, setting->size,
               selector);
}

/* The kernel checks the arguments, with a selector that lets the runtime take the setting back. */
void user_dispatch_perform(struct call *call) {
    static const uint8_t allow = SYSCALL_DISPATCH_FILTER_ALLOW;
    const struct user_dispatch asked = {.mode = call->argument[1],
                                        .start = call->argument[2],
                                        .size = call->argument[3],
                                        .selector = call->argument[4]};
    bool is_off = asked.mode == PR_SYS_DISPATCH_OFF;
    call->result =
        give_to_kernel(&asked, is_off || asked.selector > INT64_MAX ? asked.selector : as_address(&allow));
    if (call_succeeded(call)) {
        *user_dispatch_of(thread_current()) = asked;
        threads_trap_syscalls();
    }
}

enum dispatch_verdict user_dispatch_judge(uint64_t pc) {
    const struct user_dispatch *setting = user_dispatch_of(thread_current());
    uint8_t selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    bool is_in_range = pc - setting->start < setting->size;
    if (setting->mode == PR_SYS_DISPATCH_OFF || is_in_range != (setting->mode == MODE_INCLUSIVE)) {
        return DISPATCH_ALLOW;
    }
    if (setting->selector != 0 && !user_read(&selector, setting->selector, sizeof selector)) {
        return DISPATCH_NO_SELECTOR;
    }
    if (selector == SYSCALL_DISPATCH_FILTER_ALLOW) {
        return DISPATCH_ALLOW;
    }
    return selector == SYSCALL_DISPATCH_FILTER_BLOCK ? DISPATCH_TRAP : DISPATCH_BAD_SELECTOR;
}

void user_dispatch_restore(void) {
    const struct user_dispatch *setting = user_dispatch_of(thread_current());
    give_to_kernel(setting, setting->selector);
}
