// Usage: deny dispatch|ptrace|sleep|pagemap-scan|pid-translation COMMAND...
//
// Runs the command as on a kernel from before Syscall User Dispatch or NS_GET_PID_FROM_PIDNS, in a sandbox
// that forbids ptrace, or under a rule that kills any process which asks to sleep, or for PAGEMAP_SCAN.
#include "support/check.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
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

static struct sock_fprog filter_for(const char *denied) {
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
