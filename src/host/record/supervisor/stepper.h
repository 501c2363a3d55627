/* Runs a new image from syscall to syscall, before it is let go. Every signal is blocked meanwhile. */
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include "core/base/sys.h"

/* The process begins in the stop at its exec. */
struct stepper {
    pid_t pid;
    int memory;             /* its file in /proc */
    _Atomic uint32_t *bell; /* rung by SIGCHLD */
    bool is_in_syscall;
    bool was_stopped;
    struct user_regs_struct at; /* the last stop */
};

/* These return false if it has ended, which is left for the supervisor's own wait. The first goes to the next
 * entry or exit, and the second to the exit of the next syscall that begins. */
bool stepper_advance(struct stepper *stepper);
bool stepper_pass_syscall(struct stepper *stepper);

/* Has it make a syscall with the instruction at `address`, and leaves its registers changed. */
int64_t stepper_inject(struct stepper *stepper, uint64_t address, const uint64_t words[6]);
#define STEPPER_INJECT(stepper, address, ...)                                                                \
    stepper_inject(stepper, address, (const uint64_t[6]){__VA_ARGS__})

/* Passes on a SIGSTOP that came in between. */
void stepper_finish(const struct stepper *stepper);
