// A program's own seccomp filter judges its calls, and not the recorder's, also after an exec.
#include "support/process.h"
#include "support/signals.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <ucontext.h>

#define ANSWER(number, action)                                                                               \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)

static void confine(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ANSWER(SYS_getppid, SECCOMP_RET_TRAP),
        ANSWER(SYS_getpgrp, SECCOMP_RET_ERRNO | EDOM),
        // The recorder needs these, and the program does not.
        ANSWER(SYS_timer_create, SECCOMP_RET_KILL_PROCESS),
        ANSWER(SYS_timer_settime, SECCOMP_RET_KILL_PROCESS),
        ANSWER(SYS_shmat, SECCOMP_RET_KILL_PROCESS),
        ANSWER(SYS_prctl, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){COUNT(rules), rules}) == 0);
}

static void stand_in(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    CHECK(number == SIGSYS && info->si_syscall == SYS_getppid &&
          (greg_t)info->si_call_addr == registers[REG_RIP]);
    registers[REG_RAX] = 4242;
}

static void work_strictly(void) {
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0) == 0);
    CHECK(write(STDOUT_FILENO, "strict\n", 7) == 7);
    syscall(SYS_exit, 3);
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc == 1) {
        if (prctl(PR_GET_SECCOMP) == 0) {
            expect_exit(start_child(work_strictly), 3);
        }
        confine();
    }
    handle(SIGSYS, stand_in, 0);
    for (int i = 0; i < 10; i++) {
        CHECK(getppid() == 4242);
        CHECK_FAILS(syscall(SYS_getpgrp), EDOM);
    }
    start_ticking(count_signal, 0, 1000);
    SAY("%lu", spin_until_counted(signals_counted + 2));
    stop_ticking();
    if (argc == 1) {
        exec_self("confined");
    }
}
