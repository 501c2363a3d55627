#include "host/record/attach/freezing.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/registers.h"
#include "host/base/io.h"
#include "host/process/proc_maps.h"
#include "host/process/proc_status.h"
#include "host/record/tracing/tracees.h"

static bool await_stop(pid_t tid, int *status) {
    pid_t found;
    while ((found = waitpid(tid, status, __WALL)) < 0 && errno == EINTR) {
    }
    errno = ESRCH;
    return found == tid && WIFSTOPPED(*status);
}

/* Some calls fail with EINTR at a mere stop. They are made to do so only if a handler runs, as they would
 * have. */
static void hide_interruption(struct user_regs_struct *registers) {
    if (registers->orig_rax != (uint64_t)NOT_IN_SYSCALL && (int64_t)registers->rax == -EINTR &&
        registers->orig_rax != SYS_close && registers->orig_rax != SYS_connect) {
        registers->rax = (uint64_t)RESTART_UNLESS_HANDLED;
    }
}

/* A signal that is on its way is delivered first. */
static bool await_interruption(struct frozen_thread *thread) {
    int status;
    while (await_stop(thread->tid, &status)) {
        if (status >> 16 == PTRACE_EVENT_STOP) {
            thread->is_stopped_by_job_control = WSTOPSIG(status) != SIGTRAP;
            return true;
        }
        ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
        ptrace(PTRACE_CONT, thread->tid, NULL, (long)WSTOPSIG(status));
    }
    return false;
}

static bool take_registers(struct frozen_thread *thread) {
    if (!await_interruption(thread) || ptrace(PTRACE_GETREGS, thread->tid, NULL, &thread->registers) != 0) {
        return false;
    }
    hide_interruption(&thread->registers);
    return ptrace(PTRACE_SETREGS, thread->tid, NULL, &thread->registers) == 0;
}

static bool is_frozen(const struct frozen_process *process, pid_t tid) {
    VECTOR_EACH(thread, &process->threads) {
        if (thread->tid == tid) {
            return true;
        }
    }
    return false;
}

/* Returns an errno. The threads are all asked before any is waited for, since one may be waiting for another.
 */
static int freeze_new_threads(struct frozen_process *process) {
    struct thread_list tids = proc_status_list_threads(process->pid);
    size_t first = process->threads.count;
    int error = 0;
    for (size_t index = 0; index < tids.count && error == 0; index++) {
        pid_t tid = tids.items[index];
        if (is_frozen(process, tid)) {
            continue;
        }
        if (ptrace(PTRACE_SEIZE, tid, NULL, PTRACE_O_TRACESYSGOOD) == 0) {
            ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
            VECTOR_PUSH(&process->threads, (struct frozen_thread){.tid = tid});
        } else if (errno != ESRCH) {
            error = errno;
            error = proc_status_is_live(tid) ? error : 0;
        }
    }
    free(tids.items);
    /* A leader that has ended is reported only after the others. */
    for (size_t index = process->threads.count; index-- > first;) {
        if (!take_registers(&process->threads.items[index])) {
            VECTOR_REMOVE(&process->threads, index);
            error = error != 0 ? error : EAGAIN;
        }
    }
    return error;
}

bool freezing_begin(struct frozen_process *process, pid_t pid) {
    *process = (struct frozen_process){.pid = pid, .directory = -1, .memory = -1};
    int error;
    size_t count;
    do {
        count = process->threads.count;
        error = freeze_new_threads(process);
    } while (error == EAGAIN || (error == 0 && process->threads.count > count));
    if (error != 0 || process->threads.count == 0) {
        errno = error != 0 ? error : ESRCH;
        return false;
    }
    process->directory = proc_status_open_directory(process->threads.items[0].tid);
    process->memory = openat(process->directory, "mem", O_RDWR | O_CLOEXEC);
    return process->memory >= 0;
}

void freezing_end(struct frozen_process *process) {
    for (size_t index = process->threads.count; index-- > 0;) {
        const struct frozen_thread *thread = &process->threads.items[index];
        if (ptrace(PTRACE_SETREGS, thread->tid, NULL, &thread->registers) != 0 ||
            ptrace(PTRACE_DETACH, thread->tid, NULL, NULL) != 0) {
            waitpid(thread->tid, NULL,
                    __WALL); /* it has been killed, and its parent hears of that after us */
        }
    }
    sys(SYS_close, process->memory);
    sys(SYS_close, process->directory);
    free(process->threads.items);
}

bool freezing_step(struct frozen_thread *thread) {
    ptrace(PTRACE_CONT, thread->tid, NULL, NULL);
    usleep(1);
    ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
    return take_registers(thread);
}

enum adopted_call freezing_interrupted_call(const struct frozen_thread *thread) {
    switch (thread->registers.orig_rax == (uint64_t)NOT_IN_SYSCALL ? 0 : (int64_t)thread->registers.rax) {
    case RESTART_ALWAYS:
        return CALL_RESTARTS;
    case RESTART_IF_ASKED:
        return CALL_RESTARTS_IF_ASKED;
    case RESTART_UNLESS_HANDLED:
    case RESUME_UNLESS_HANDLED:
        return CALL_FAILS;
    default:
        return CALL_NONE;
    }
}

bool freezing_can_resume(const struct frozen_thread *thread) {
    return thread->registers.orig_rax != (uint64_t)NOT_IN_SYSCALL &&
           (int64_t)thread->registers.rax == RESUME_UNLESS_HANDLED;
}

void freezing_rewind_syscall(struct frozen_thread *thread) {
    thread->registers.rip -= SYSCALL_INSTRUCTION_BYTES;
    thread->registers.rax = thread->registers.orig_rax;
    thread->registers.orig_rax = (uint64_t)NOT_IN_SYSCALL;
}

static uint64_t find_syscall_instruction(const struct frozen_process *process) {
    struct proc_maps maps;
    proc_maps_read(process->directory, &maps);
    uint64_t address = proc_maps_find_syscall(&maps, process->memory);
    proc_maps_free(&maps);
    return address;
}

/* Nothing but SIGSTOP can come between, and that is left to take effect after the thaw. */
static bool run_through_syscall(pid_t tid) {
    long signal = 0;
    for (int stops = 0, status; stops < 2; stops += WSTOPSIG(status) == SYSCALL_STOP) {
        if (ptrace(PTRACE_SYSCALL, tid, NULL, signal) != 0 || !await_stop(tid, &status)) {
            return false;
        }
        signal = status >> 16 == 0 && WSTOPSIG(status) != SYSCALL_STOP ? WSTOPSIG(status) : 0;
    }
    return true;
}

int64_t freezing_syscall(struct frozen_process *process, const uint64_t words[7]) {
    if (process->syscall_instruction == 0 &&
        (process->syscall_instruction = find_syscall_instruction(process)) == 0) {
        return -ENOEXEC;
    }
    struct frozen_thread *thread = process->threads.items;
    struct user_regs_struct call = thread->registers;
    call.orig_rax = (uint64_t)NOT_IN_SYSCALL;
    call.rip = process->syscall_instruction;
    unsigned long long *const places[7] = {&call.rax, &call.rdi, &call.rsi, &call.rdx,
                                           &call.r10, &call.r8,  &call.r9};
    for (size_t index = 0; index < COUNT_OF(places); index++) {
        *places[index] = words[index];
    }
    const uint64_t everything = UINT64_MAX;
    uint64_t mask;
    if (ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof mask, &mask) != 0) {
        return -ESRCH;
    }
    ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof everything, &everything);
    ptrace(PTRACE_SETREGS, thread->tid, NULL, &call);
    bool is_made = run_through_syscall(thread->tid) && ptrace(PTRACE_GETREGS, thread->tid, NULL, &call) == 0;
    /* Back to the kind of stop from which the kernel restarts the thread's own syscall. */
    ptrace(PTRACE_SETREGS, thread->tid, NULL, &thread->registers);
    ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
    is_made = is_made && ptrace(PTRACE_CONT, thread->tid, NULL, NULL) == 0 && await_interruption(thread);
    ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof mask, &mask);
    return is_made ? (int64_t)call.rax : -ESRCH;
}
