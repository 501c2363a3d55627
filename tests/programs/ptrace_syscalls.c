// A tracer stops at its child's syscalls, and changes their numbers, arguments and results, or stands in for
// them.
#include "support/tracing.h"

#include <linux/filter.h>
#include <linux/seccomp.h>

static int made_up;

static void make_calls(void) {
    for (int i = 0; i < 10; i++) {
        syscall(SYS_getppid);
    }
    long number_changed = syscall(SYS_getppid);
    long argument_changed = syscall(SYS_dup2, 1, 50);
    long result_changed = syscall(SYS_getuid);
    long skipped = syscall(SYS_close, 1);
    long emulated = syscall(SYS_close, 1);
    CHECK(number_changed == getpid() && argument_changed == 60);
    CHECK(result_changed == made_up && skipped == made_up + 1 && emulated == made_up + 2);
    SAY("%ld %ld", result_changed, emulated);
}

static void enter(pid_t child, int request, unsigned long number) {
    RUN_TO_STOP(request, child, SYSCALL_STOP);
    struct user_regs_struct registers = registers_of(child);
    CHECK(registers.orig_rax == number && (long)registers.rax == -ENOSYS && registers.rcx == registers.rip);
    struct __ptrace_syscall_info info;
    CHECK(ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof info, &info) == 80);
    CHECK(info.op == PTRACE_SYSCALL_INFO_ENTRY && info.entry.nr == number &&
          info.entry.args[0] == registers.rdi);
}

static long leave(pid_t child) {
    RUN_TO_STOP(PTRACE_SYSCALL, child, SYSCALL_STOP);
    struct __ptrace_syscall_info info;
    CHECK(ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof info, &info) > 0 &&
          info.op == PTRACE_SYSCALL_INFO_EXIT);
    CHECK(info.exit.rval == (long)registers_of(child).rax);
    return info.exit.rval;
}

static void change_calls(void) {
    pid_t child = start_tracee(make_calls, PTRACE_O_TRACESYSGOOD);
    for (int i = 0; i < 10; i++) {
        enter(child, PTRACE_SYSCALL, SYS_getppid);
        CHECK(leave(child) == getpid());
    }
    enter(child, PTRACE_SYSCALL, SYS_getppid);
    SET_REGISTER(child, orig_rax, SYS_getpid);
    CHECK(leave(child) == child);
    enter(child, PTRACE_SYSCALL, SYS_dup2);
    SET_REGISTER(child, rsi, 60);
    CHECK(leave(child) == 60);
    enter(child, PTRACE_SYSCALL, SYS_getuid);
    leave(child);
    SET_REGISTER(child, rax, made_up);
    enter(child, PTRACE_SYSCALL, SYS_close);
    SET_REGISTER(child, orig_rax, -1);
    CHECK(leave(child) == -ENOSYS);
    SET_REGISTER(child, rax, made_up + 1);
    enter(child, PTRACE_SYSEMU, SYS_close);
    SET_REGISTER(child, rax, made_up + 2);
    finish_tracee(child);
}

static void sleep_long(void) {
    syscall(SYS_getppid);
    syscall(SYS_nanosleep, &(struct timespec){.tv_sec = 1000}, NULL);
}

// A signal that is pending as a call starts breaks off only one that sleeps.
static void interrupt_calls(void) {
    const long resume_unless_handled = -516;
    pid_t child = start_tracee(sleep_long, PTRACE_O_TRACESYSGOOD);
    enter(child, PTRACE_SYSCALL, SYS_getppid);
    CHECK(kill(child, SIGUSR1) == 0 && leave(child) == getpid());
    RUN_TO_STOP(PTRACE_SYSCALL, child, SIGUSR1);
    enter(child, PTRACE_SYSCALL, SYS_nanosleep);
    CHECK(kill(child, SIGUSR1) == 0 && leave(child) == resume_unless_handled);
    RUN_TO_STOP(PTRACE_SYSCALL, child, SIGUSR1);
    enter(child, PTRACE_SYSCALL, SYS_restart_syscall);
    kill_child(child, SIGKILL);
}

static void call_through_filter(void) {
    struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE | 77),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(steps), steps}) == 0);
    CHECK(syscall(SYS_getppid) > 0);
    CHECK(syscall(SYS_getppid) == made_up);
    CHECK_FAILS(syscall(SYS_getppid), ENOSYS);
}

static void answer_filter(void) {
    pid_t child = start_tracee(call_through_filter, PTRACE_O_TRACESECCOMP);
    RUN_TO_STOP(PTRACE_CONT, child, EVENT_STOP(PTRACE_EVENT_SECCOMP));
    CHECK(event_message_of(child) == 77 && registers_of(child).orig_rax == SYS_getppid);
    RUN_TO_STOP(PTRACE_CONT, child, EVENT_STOP(PTRACE_EVENT_SECCOMP));
    SET_REGISTER(child, orig_rax, -1);
    SET_REGISTER(child, rax, made_up);
    TRACE(PTRACE_SETOPTIONS, child, 0, 0);
    finish_tracee(child);
}

static void meet_dispatch(void) {
    syscall(SYS_getppid);
}

static void impose_dispatch(void) {
    enum { SET_DISPATCH = 0x4210, GET_DISPATCH };
    const uint64_t setting[4] = {PR_SYS_DISPATCH_ON, 0, 4096, 100};
    uint64_t found[4] = {1, 1, 1, 1};
    pid_t child = start_tracee(meet_dispatch, 0);
    if (syscall(SYS_ptrace, GET_DISPATCH, child, sizeof found, found) != 0) {
        CHECK(errno == EIO); // before Linux 6.4
        finish_tracee(child);
        return;
    }
    CHECK((found[0] | found[1] | found[2] | found[3]) == 0);
    CHECK_FAILS(syscall(SYS_ptrace, SET_DISPATCH, child, sizeof found, (uint64_t[4]){99}), EINVAL);
    CHECK(syscall(SYS_ptrace, SET_DISPATCH, child, sizeof setting, setting) == 0);
    RUN_TO_STOP(PTRACE_CONT, child, SIGSYS);
    CHECK(signal_of(child).si_syscall == SYS_getppid);
    CHECK(syscall(SYS_ptrace, GET_DISPATCH, child, sizeof found, found) == 0);
    CHECK(memcmp(found, setting, sizeof found) == 0);
    kill_child(child, SIGKILL);
}

int main(void) {
    made_up = random_value() / 2;
    change_calls();
    interrupt_calls();
    answer_filter();
    impose_dispatch();
}
