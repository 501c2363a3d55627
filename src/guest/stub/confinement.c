#include "guest/stub/confinement.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "guest/stub/channel.h"

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define LOAD_HALF(index, half)                                                                               \
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[index]) + (half) * sizeof(uint32_t))
#define KILL BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)
#define PASS BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* Conditions. These two look at an argument's low half, as the kernel ignores or refuses the rest. */
#define IS(index, value) LOAD_HALF(index, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0), KILL
#define HAS_ONLY(index, bits)                                                                                \
    LOAD_HALF(index, 0), BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, ~(uint32_t)(bits), 0, 1), KILL
#define HALVES_ARE_EQUAL(first, second, half)                                                                \
    LOAD_HALF(first, half), BPF_STMT(BPF_MISC | BPF_TAX, 0), LOAD_HALF(second, half),                        \
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_X, 0, 1, 0), KILL
#define ARE_EQUAL(first, second) HALVES_ARE_EQUAL(first, second, 0), HALVES_ARE_EQUAL(first, second, 1)

#define FOR_CALL(number, ...)                                                                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0,                                                           \
             sizeof((struct sock_filter[]){__VA_ARGS__}) / sizeof(struct sock_filter)),                      \
        __VA_ARGS__
#define ALLOW(number) FOR_CALL(number, PASS)
#define ALLOW_IF(number, ...) FOR_CALL(number, __VA_ARGS__, PASS)

static const struct sock_filter rules[] = {
    LOAD(arch),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
    KILL,
    LOAD(nr),
    ALLOW_IF(SYS_futex, HAS_ONLY(1, FUTEX_WAIT | FUTEX_WAKE)),
    ALLOW(SYS_rt_sigreturn),
    ALLOW_IF(SYS_mmap, HAS_ONLY(2, PROT_READ | PROT_WRITE),
             HAS_ONLY(3, MAP_FIXED | MAP_NORESERVE | MAP_SHARED | MAP_PRIVATE | MAP_ANONYMOUS)),
    ALLOW_IF(SYS_mprotect, HAS_ONLY(2, PROT_READ | PROT_WRITE)),
    ALLOW(SYS_munmap),
    ALLOW_IF(SYS_madvise, IS(2, MADV_DONTNEED)),
    /* Growing the channel would give a writable view of the code cache, which follows it in their file. */
    ALLOW_IF(SYS_mremap, ARE_EQUAL(1, 2)),
    ALLOW_IF(SYS_recvmsg, IS(0, STUB_SOCKET_DESCRIPTOR)),
    ALLOW(SYS_close),
    ALLOW_IF(SYS_clone, IS(0, CLONE_PARENT | SIGCHLD)),
    ALLOW_IF(SYS_prctl, IS(0, PR_SET_PDEATHSIG), IS(1, SIGKILL)),
    ALLOW(SYS_modify_ldt),
    ALLOW(SYS_getppid),
    ALLOW(SYS_restart_syscall), /* a wait goes on with this after SIGSTOP */
    ALLOW(SYS_exit_group),
    KILL,
};

long confine(void) {
    /* Unlike 0, this size also keeps a core dump from a program that collects them. */
    sys(SYS_setrlimit, RLIMIT_CORE, (&(struct rlimit){1, 1}));
    sys(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1);
    const struct sock_fprog program = {COUNT_OF(rules), (struct sock_filter *)rules};
    /* Without the flag, kernels before 5.16 slow every store down. */
    return sys(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
}
