#include "host/record/supervisor/stepper.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/channel/layout.h"
#include "host/record/tracing/tracees.h"

#define LIVENESS_INTERVAL (50 * MILLISECOND)

/* Should we die during a stop, the kernel sends the thread its code as a signal. With TRACESYSGOOD that is
 * none. */

/* The first process of a pid namespace is not seen to end until we have waited for the others that we trace
 * there. But its memory goes at once. */
static bool has_lost_memory(const struct stepper *stepper) {
    uint8_t byte;
    return pread(stepper->memory, &byte, sizeof byte, 0) == 0;
}

static bool await_stop(const struct stepper *stepper, siginfo_t *stop) {
    for (;;) {
        const uint32_t rung = *stepper->bell;
        *stop = (siginfo_t){0};
        if (waitid(P_PID, (id_t)stepper->pid, stop, WEXITED | WSTOPPED | WNOWAIT | WNOHANG | __WALL) != 0 ||
            stop->si_pid != 0) {
            return stop->si_code == CLD_TRAPPED;
        }
        if (futex_wait(stepper->bell, rung, LIVENESS_INTERVAL) == -ETIMEDOUT && has_lost_memory(stepper)) {
            return false;
        }
    }
}

bool stepper_advance(struct stepper *stepper) {
    for (siginfo_t stop;
         ptrace(PTRACE_SYSCALL, stepper->pid, NULL, NULL) == 0 && await_stop(stepper, &stop);) {
        if (stop.si_status == SYSCALL_STOP) {
            stepper->is_in_syscall = !stepper->is_in_syscall;
            return ptrace(PTRACE_GETREGS, stepper->pid, NULL, &stepper->at) == 0;
        }
        stepper->was_stopped |= stop.si_status == SIGSTOP;
    }
    return false;
}

static bool leave_syscall(struct stepper *stepper) {
    return !stepper->is_in_syscall || stepper_advance(stepper);
}

bool stepper_pass_syscall(struct stepper *stepper) {
    return leave_syscall(stepper) && stepper_advance(stepper) && leave_syscall(stepper);
}

/* The last argument is the mark by which the program's seccomp filters know the call for ours. */
int64_t stepper_inject(struct stepper *stepper, uint64_t address, const uint64_t words[6]) {
    if (!leave_syscall(stepper)) {
        return -ESRCH;
    }
    struct user_regs_struct call = stepper->at;
    call.rip = address;
    call.rax = words[0];
    call.rdi = words[1];
    call.rsi = words[2];
    call.rdx = words[3];
    call.r10 = words[4];
    call.r8 = words[5];
    call.r9 = RESERVED_START;
    bool is_made = ptrace(PTRACE_SETREGS, stepper->pid, NULL, &call) == 0 && stepper_pass_syscall(stepper);
    return is_made ? (int64_t)stepper->at.rax : -ESRCH;
}

void stepper_finish(const struct stepper *stepper) {
    if (stepper->was_stopped) {
        kill(stepper->pid, SIGSTOP);
    }
}
