/* The program sets and reads its limit on address space as if the recorder took none. */
#include "core/channel/address_limit.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/families.h"

static void set_raised(struct call *call, uint64_t *pointer) {
    uint64_t original = *pointer;
    struct rlimit limit;
    if (original != 0 && user_read(&limit, original, sizeof limit)) {
        limit = (struct rlimit){address_limit_raised(limit.rlim_cur), address_limit_raised(limit.rlim_max)};
        *pointer = as_address(&limit);
    }
    call_perform(call);
    if (call->result == -EPERM) {
        *pointer = original;
        call_perform(call);
    }
}

void perform_limit(struct call *call) {
    unsigned first = call->number == SYS_prlimit64;
    if ((int)call->argument[first] != RLIMIT_AS) {
        call_perform(call);
        return;
    }
    if (call->number == SYS_getrlimit) {
        call_perform(call);
    } else {
        set_raised(call, &call->argument[first + 1]);
    }
    uint64_t report = call->number == SYS_setrlimit ? 0 : call->argument[2 * first + 1];
    struct rlimit limit;
    if (call_succeeded(call) && report != 0 && user_read(&limit, report, sizeof limit)) {
        limit = (struct rlimit){address_limit_lowered(limit.rlim_cur), address_limit_lowered(limit.rlim_max)};
        user_write(report, &limit, sizeof limit);
    }
}
