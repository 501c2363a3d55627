/* Holds every thread of a running process in a ptrace stop. When it is thawed, the syscalls that this
 * interrupted go on as if it had not. */
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include "core/channel/adoption.h"
#include "host/base/heap.h"

struct frozen_thread {
    pid_t tid;
    struct user_regs_struct registers; /* as they are to be when it goes on */
    bool is_stopped_by_job_control;
};

struct frozen_process {
    pid_t pid;
    int directory; /* of a live thread, in /proc */
    int memory;
    VECTOR(struct frozen_thread) threads;
    uint64_t syscall_instruction; /* found on first use */
};

/* On failure errno says why. The caller thaws it either way. */
bool freezing_begin(struct frozen_process *process, pid_t pid);
void freezing_end(struct frozen_process *process);

/* Lets a thread run for a moment, which may be none. */
bool freezing_step(struct frozen_thread *thread);

/* The syscall that the thread was taken out of, and will make again. */
enum adopted_call freezing_interrupted_call(const struct frozen_thread *thread);
/* Whether it would do so by restart_syscall. */
bool freezing_can_resume(const struct frozen_thread *thread);
/* Sets the registers to make that syscall again from its start, with no help from the kernel. */
void freezing_rewind_syscall(struct frozen_thread *thread);

/* Has the first thread make a syscall. Returns the result, or a negative errno. */
int64_t freezing_syscall(struct frozen_process *process, const uint64_t words[7]);

#define FROZEN_SYSCALL(process, ...) freezing_syscall(process, (const uint64_t[7]){__VA_ARGS__})
