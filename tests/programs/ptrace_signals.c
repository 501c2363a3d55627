// A tracer sees its child's signals and faults, and drops, changes or passes each.
#include "support/mapping.h"
#include "support/tracing.h"

#include <sys/signalfd.h>

static volatile int last_signal;
static volatile int last_value;
static struct pipe_ends pipe_ends;

static void note(int number, siginfo_t *info, void *context) {
    (void)context;
    last_signal = number;
    last_value = info->si_code == SI_QUEUE ? info->si_int : info->si_pid;
}

static void catch_signal(int number, int flags) {
    CHECK(sigaction(number, &(struct sigaction){.sa_sigaction = note, .sa_flags = SA_SIGINFO | flags},
                    NULL) == 0);
}

static void send_to_self(void) {
    catch_signal(SIGUSR1, 0);
    catch_signal(SIGUSR2, 0);
    signal(SIGHUP, SIG_IGN);
    CHECK(kill(getpid(), SIGUSR1) == 0 && last_signal == 0);
    CHECK(kill(getpid(), SIGUSR1) == 0 && last_signal == SIGUSR1 && last_value == getpid());
    CHECK(kill(getpid(), SIGUSR1) == 0 && last_signal == SIGUSR2 && last_value == getppid());
    CHECK(kill(getpid(), SIGHUP) == 0 && last_signal == SIGUSR1);
    SAY("%d", last_value);
    kill(getpid(), SIGWINCH);
    volatile int *volatile unmapped = (int *)8;
    *unmapped = 0;
}

static void change_signals(void) {
    pid_t child = start_tracee(send_to_self, 0);
    RUN_TO_STOP(PTRACE_CONT, child, SIGUSR1);
    RUN_TO_STOP(PTRACE_CONT, child, SIGUSR1);
    CHECK(signal_of(child).si_pid == child);
    TRACE(PTRACE_CONT, child, 0, SIGUSR1);
    EXPECT_STOP(child, SIGUSR1);
    TRACE(PTRACE_CONT, child, 0, SIGUSR2);
    EXPECT_STOP(child, SIGHUP);
    siginfo_t info = {.si_signo = SIGUSR1, .si_code = SI_QUEUE};
    info.si_int = random_value();
    TRACE(PTRACE_SETSIGINFO, child, 0, &info);
    TRACE(PTRACE_CONT, child, 0, SIGUSR1);
    EXPECT_STOP(child, SIGWINCH);
    TRACE(PTRACE_CONT, child, 0, SIGWINCH);
    EXPECT_STOP(child, SIGSEGV);
    RUN_TO_STOP(PTRACE_CONT, child, SIGSEGV);
    CHECK(signal_of(child).si_addr == (void *)8 && signal_of(child).si_code == SEGV_MAPERR);
    TRACE(PTRACE_CONT, child, 0, SIGTERM);
    expect_killed(child, SIGTERM);
}

static void expect_pending(void) {
    sigset_t set;
    CHECK(sigpending(&set) == 0 && sigismember(&set, SIGUSR1) && sigismember(&set, SIGRTMIN));
}

static void change_mask(void) {
    pid_t child = start_tracee(expect_pending, 0);
    uint64_t mask = 1;
    TRACE(PTRACE_GETSIGMASK, child, sizeof mask, &mask);
    CHECK(mask == 0 && kill(child, SIGUSR1) == 0 && sigqueue(child, SIGRTMIN, (union sigval){5}) == 0);
    siginfo_t pending[4];
    struct __ptrace_peeksiginfo_args shared = {0, PTRACE_PEEKSIGINFO_SHARED, COUNT(pending)};
    CHECK(ptrace(PTRACE_PEEKSIGINFO, child, &shared, pending) == 2);
    CHECK(pending[0].si_signo == SIGUSR1 && pending[1].si_int == 5);
    siginfo_t *edge = (siginfo_t *)(map_private(2 * PAGE) + PAGE);
    CHECK(munmap(edge, PAGE) == 0 && ptrace(PTRACE_PEEKSIGINFO, child, &shared, edge - 1) == 1);
    CHECK_FAILS(ptrace(PTRACE_PEEKSIGINFO, child, &shared, edge), EFAULT);
    mask = UINT64_MAX;
    TRACE(PTRACE_SETSIGMASK, child, sizeof mask, &mask);
    finish_tracee(child);
}

static void read_twice(void) {
    char byte;
    catch_signal(SIGUSR1, SA_RESTART);
    catch_signal(SIGUSR2, 0);
    kill(getpid(), SIGSTOP);
    CHECK_FAILS(read(pipe_ends.read, &byte, 1), EINTR);
    CHECK(last_signal == SIGUSR2);
}

// What becomes of the call depends on the signal that is delivered, not on the one that came.
static void restart_calls(void) {
    const int delivered[] = {0, SIGUSR1, SIGUSR2};
    pipe_ends = make_pipe();
    pid_t child = start_tracee(read_twice, PTRACE_O_TRACESYSGOOD);
    RUN_TO_STOP(PTRACE_CONT, child, SIGSTOP);
    RUN_TO_STOP(PTRACE_SYSCALL, child, SYSCALL_STOP);
    for (size_t i = 0; i < COUNT(delivered); i++) {
        CHECK(registers_of(child).orig_rax == SYS_read);
        TRACE(PTRACE_CONT, child, 0, 0);
        usleep(1000);
        CHECK(kill(child, SIGTERM) == 0);
        EXPECT_STOP(child, SIGTERM);
        CHECK((long)registers_of(child).rax == -512);
        TRACE(delivered[i] == SIGUSR2 ? PTRACE_CONT : PTRACE_SYSCALL, child, 0, (long)delivered[i]);
        if (delivered[i] != SIGUSR2) {
            EXPECT_STOP(child, SYSCALL_STOP);
        }
        while (delivered[i] == SIGUSR1 && registers_of(child).orig_rax != SYS_read) {
            RUN_TO_STOP(PTRACE_SYSCALL, child, SYSCALL_STOP);
        }
    }
    expect_exit(child, 0);
}

static void trap(void) {
    __asm__ volatile("int3");
}

static void hear_of_stops(void) {
    sigset_t set;
    siginfo_t info;
    struct signalfd_siginfo read_info;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
    pid_t child = start_tracee(trap, 0);
    CHECK(sigwaitinfo(&set, &info) == SIGCHLD);
    CHECK(info.si_code == CLD_TRAPPED && info.si_pid == child && info.si_status == SIGSTOP);
    TRACE(PTRACE_CONT, child, 0, 0);
    CHECK(read(signalfd(-1, &set, 0), &read_info, sizeof read_info) == sizeof read_info);
    CHECK(read_info.ssi_code == CLD_TRAPPED && read_info.ssi_status == SIGTRAP &&
          (pid_t)read_info.ssi_pid == child);
    CHECK(waitid(P_PID, (id_t)child, &info, WSTOPPED | WNOWAIT) == 0);
    CHECK(info.si_code == CLD_TRAPPED && info.si_status == SIGTRAP);
    EXPECT_STOP(child, SIGTRAP);
    CHECK(waitpid(child, NULL, WNOHANG) == 0 && signal_of(child).si_code == SI_KERNEL);
    finish_tracee(child);
}

int main(void) {
    change_signals();
    change_mask();
    restart_calls();
    hear_of_stops();
}
