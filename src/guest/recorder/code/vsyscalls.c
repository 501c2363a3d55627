#include "guest/recorder/code/vsyscalls.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/time.h>

#include "core/base/seccomp_filter.h"
#include "core/base/vsyscall.h"
#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/turns/events.h"

/* Tells our filter's signals from those of the program's filters. */
#define FILTER_MARK 0x7e80

static long install_filter(void) {
    const struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                 offsetof(struct seccomp_data, instruction_pointer) + sizeof(uint32_t)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, VSYSCALL_START >> 32, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP | FILTER_MARK),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {COUNT_OF(rules), (struct sock_filter *)rules};
    return sys(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
               SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
}

void vsyscalls_trap(void) {
    static bool has_tried;
    if (has_tried || !runtime_is_recording()) {
        return;
    }
    has_tried = true;
    /* The filter would kill a process that the runtime had left. */
    long result = runtime_has_option(OPTION_ATTACHED) ? -EPERM : install_filter();
    if (result == -EACCES) {
        messages_warn(WARNING_NO_NEW_PRIVILEGES, 0);
        sys(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1);
        result = install_filter();
    }
    if (result != 0) {
        messages_warn(WARNING_VSYSCALL, 0);
    }
}

bool vsyscalls_claim(const siginfo_t *info) {
    uint64_t *value = thread_current()->registers.value;
    if (info->si_signo != SIGSYS || info->si_errno != FILTER_MARK ||
        !vsyscall_is_entry(as_address(info->si_call_addr))) {
        return false;
    }
    value[RIP] = as_address(info->si_call_addr);
    value[RSP] -= sizeof(uint64_t);
    value[RAX] = 0; /* it is lost, so replay clears it too */
    return true;
}

bool vsyscalls_run(void) {
    static const struct {
        uint16_t number;
        uint8_t output_sizes[2];
    } entries[VSYSCALL_ENTRY_COUNT] = {
        {SYS_gettimeofday, {sizeof(struct timeval), sizeof(struct timezone)}},
        {SYS_time, {sizeof(time_t), 0}},
        {SYS_getcpu, {sizeof(unsigned), sizeof(unsigned)}},
    };
    uint64_t *value = thread_current()->registers.value;
    const size_t index = (value[RIP] - VSYSCALL_START) / VSYSCALL_ENTRY_BYTES;
    uint64_t caller;
    long result = sys(entries[index].number, value[RDI], value[RSI]);
    if (result == -EFAULT || !user_read(&caller, value[RSP], sizeof caller)) {
        return false;
    }
    event_begin(STOP_INSTRUCTION, 0);
    event_add_write(value[RDI], value[RDI] == 0 ? 0 : entries[index].output_sizes[0]);
    event_add_write(value[RSI], value[RSI] == 0 ? 0 : entries[index].output_sizes[1]);
    value[RAX] = (uint64_t)result;
    value[RSP] += sizeof caller;
    value[RIP] = caller;
    event_add_registers(RECORD_REGISTERS, REGISTER_BIT(RAX) | REGISTER_BIT(RSP) | REGISTER_BIT(RIP));
    event_commit();
    return true;
}
