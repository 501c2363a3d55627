// Usage: deny dispatch|ptrace|sleep|pagemap-scan|pid-translation|container COMMAND...
//
// Runs the command as on a kernel from before Syscall User Dispatch or NS_GET_PID_FROM_PIDNS, in a sandbox
// that forbids ptrace, or under a rule that kills any process which asks to sleep, or for PAGEMAP_SCAN.
// `container` refuses what Docker's default filter does.
#include "support/check.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/personality.h>
#include <sys/prctl.h>

// The headers have these only from Linux 6.7 and 6.11 on.
#define PAGEMAP_SCAN_REQUEST 0xc0606610
#define PID_TRANSLATION_REQUEST 0x8004b706

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP_UNLESS(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (value), 0, (count))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, (action))

static struct sock_filter without_dispatch[] = {
    LOAD(nr),
    SKIP_UNLESS(SYS_prctl, 3),
    LOAD(args[0]),
    SKIP_UNLESS(PR_SET_SYSCALL_USER_DISPATCH, 1),
    RETURN(SECCOMP_RET_ERRNO | EINVAL),
    RETURN(SECCOMP_RET_ALLOW),
};

static struct sock_filter without_ptrace[] = {
    LOAD(nr),
    SKIP_UNLESS(SYS_ptrace, 1),
    RETURN(SECCOMP_RET_ERRNO | EPERM),
    RETURN(SECCOMP_RET_ALLOW),
};

static struct sock_filter without_sleep[] = {
    LOAD(nr),
    SKIP_UNLESS(SYS_nanosleep, 1),
    RETURN(SECCOMP_RET_KILL_PROCESS),
    SKIP_UNLESS(SYS_clock_nanosleep, 1),
    RETURN(SECCOMP_RET_KILL_PROCESS),
    RETURN(SECCOMP_RET_ALLOW),
};

static struct sock_filter without_pagemap_scan[] = {
    LOAD(nr),
    SKIP_UNLESS(SYS_ioctl, 3),
    LOAD(args[1]),
    SKIP_UNLESS(PAGEMAP_SCAN_REQUEST, 1),
    RETURN(SECCOMP_RET_KILL_PROCESS),
    RETURN(SECCOMP_RET_ALLOW),
};

static struct sock_filter without_pid_translation[] = {
    LOAD(nr),
    SKIP_UNLESS(SYS_ioctl, 3),
    LOAD(args[1]),
    SKIP_UNLESS(PID_TRANSLATION_REQUEST, 1),
    RETURN(SECCOMP_RET_ERRNO | ENOTTY),
    RETURN(SECCOMP_RET_ALLOW),
};

#define REFUSE(name) SKIP_UNLESS(SYS_##name, 1), RETURN(SECCOMP_RET_ERRNO | EPERM)
#define ANY_NAMESPACE 0x7e020000

// Docker's is a list of what is allowed. These are the calls outside it that a test or the recorder could
// make.
static struct sock_filter as_in_container[] = {
    LOAD(nr),
    REFUSE(add_key),
    REFUSE(bpf),
    REFUSE(get_mempolicy),
    REFUSE(io_uring_enter),
    REFUSE(io_uring_register),
    REFUSE(io_uring_setup),
    REFUSE(ioperm),
    REFUSE(iopl),
    REFUSE(kcmp),
    REFUSE(keyctl),
    REFUSE(mbind),
    REFUSE(mount),
    REFUSE(move_pages),
    REFUSE(open_by_handle_at),
    REFUSE(perf_event_open),
    REFUSE(pidfd_getfd),
    REFUSE(pivot_root),
    REFUSE(process_madvise),
    REFUSE(set_mempolicy),
    REFUSE(setns),
    REFUSE(swapon),
    REFUSE(sysfs),
    REFUSE(umount2),
    REFUSE(unshare),
    REFUSE(userfaultfd),
    REFUSE(ustat),
    REFUSE(vhangup),
    SKIP_UNLESS(SYS_clone3, 1),
    RETURN(SECCOMP_RET_ERRNO | ENOSYS),
    SKIP_UNLESS(SYS_clone, 3),
    LOAD(args[0]),
    BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, ANY_NAMESPACE, 0, 6),
    RETURN(SECCOMP_RET_ERRNO | EPERM),
    SKIP_UNLESS(SYS_personality, 4),
    LOAD(args[0]),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, UINT32_MAX, 2, 0),
    BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, ~(uint32_t)(PER_LINUX32 | UNAME26), 0, 1),
    RETURN(SECCOMP_RET_ERRNO | EPERM),
    RETURN(SECCOMP_RET_ALLOW),
};

static struct sock_fprog filter_for(const char *denied) {
    if (strcmp(denied, "container") == 0) {
        return (struct sock_fprog){COUNT(as_in_container), as_in_container};
    }
    if (strcmp(denied, "pid-translation") == 0) {
        return (struct sock_fprog){COUNT(without_pid_translation), without_pid_translation};
    }
    if (strcmp(denied, "pagemap-scan") == 0) {
        return (struct sock_fprog){COUNT(without_pagemap_scan), without_pagemap_scan};
    }
    if (strcmp(denied, "dispatch") == 0) {
        return (struct sock_fprog){COUNT(without_dispatch), without_dispatch};
    }
    if (strcmp(denied, "ptrace") == 0) {
        return (struct sock_fprog){COUNT(without_ptrace), without_ptrace};
    }
    CHECK(strcmp(denied, "sleep") == 0);
    return (struct sock_fprog){COUNT(without_sleep), without_sleep};
}

int main(int argc, char **argv) {
    CHECK(argc >= 3);
    struct sock_fprog filter = filter_for(argv[1]);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    CHECK(execvp(argv[2], argv + 2) == 0);
}
