#include "guest/recorder/syscalls/legacy_calls.h"

#include <linux/sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "guest/recorder/base/messages.h"

enum { LEGACY_WAITPID = 7, LEGACY_MMAP2 = 192 };

/* Calls that the runtime must follow, or that are common, and whose arguments are laid out as those of a
 * 64-bit call. */
static const struct {
    uint16_t legacy;
    uint16_t modern;
} equals[] = {{1, SYS_exit},
              {2, SYS_fork},
              {3, SYS_read},
              {4, SYS_write},
              {5, SYS_open},
              {6, SYS_close},
              {7, SYS_wait4},
              {8, SYS_creat},
              {20, SYS_getpid},
              {29, SYS_pause},
              {37, SYS_kill},
              {41, SYS_dup},
              {42, SYS_pipe},
              {45, SYS_brk},
              {63, SYS_dup2},
              {64, SYS_getppid},
              {91, SYS_munmap},
              {120, SYS_clone},
              {125, SYS_mprotect},
              {158, SYS_sched_yield},
              {172, SYS_prctl},
              {175, SYS_rt_sigprocmask},
              {176, SYS_rt_sigpending},
              {179, SYS_rt_sigsuspend},
              {190, SYS_vfork},
              {192, SYS_mmap},
              {199, SYS_getuid},
              {200, SYS_getgid},
              {201, SYS_geteuid},
              {202, SYS_getegid},
              {203, SYS_setreuid},
              {208, SYS_setresuid},
              {213, SYS_setuid},
              {219, SYS_madvise},
              {224, SYS_gettid},
              {238, SYS_tkill},
              {252, SYS_exit_group},
              {258, SYS_set_tid_address},
              {270, SYS_tgkill},
              {295, SYS_openat},
              {310, SYS_unshare},
              {330, SYS_dup3},
              {331, SYS_pipe2},
              {346, SYS_setns},
              {356, SYS_memfd_create},
              {380, SYS_pkey_mprotect},
              {398, SYS_shmdt},
              {422, SYS_futex},
              {436, SYS_close_range}};

/* Calls that the runtime would have to follow, in layouts of their own. */
static const uint16_t refused[] = {
    11,  /* execve */
    23,  /* setuid */
    26,  /* ptrace */
    48,  /* signal */
    67,  /* sigaction */
    68,  /* sgetmask */
    69,  /* ssetmask */
    70,  /* setreuid */
    72,  /* sigsuspend */
    73,  /* sigpending */
    90,  /* mmap */
    117, /* ipc */
    119, /* sigreturn */
    123, /* modify_ldt */
    126, /* sigprocmask */
    163, /* mremap */
    164, /* setresuid */
    173, /* rt_sigreturn */
    174, /* rt_sigaction */
    177, /* rt_sigtimedwait */
    186, /* sigaltstack */
    243, /* set_thread_area */
    245, /* io_setup */
    257, /* remap_file_pages */
    311, /* set_robust_list */
    354, /* seccomp */
    358, /* execveat */
    374, /* userfaultfd */
    386, /* rseq */
    397, /* shmat */
    421, /* rt_sigtimedwait_time64 */
    425, /* io_uring_setup */
    435, /* clone3 */
    462, /* mseal */
};

uint32_t legacy_calls_argument(unsigned index) {
    static const uint8_t registers[6] = {RBX, RCX, RDX, RSI, RDI, RBP};
    return (uint32_t)thread_current()->registers.value[registers[index]];
}

/* Returns false if the call has no equal after all. */
static bool adapt_arguments(uint32_t legacy, struct legacy_call *call) {
    uint64_t *argument = call->argument;
    if (legacy == LEGACY_WAITPID) {
        argument[3] = 0;
    } else if (legacy == LEGACY_MMAP2) {
        argument[3] |= MAP_32BIT;
        argument[5] *= PAGE_BYTES;
    } else if (call->number == SYS_clone) {
        argument[3] = argument[4];
        return !(argument[0] & CLONE_SETTLS);
    }
    return call->number != SYS_prctl || argument[0] != PR_SET_SECCOMP;
}

static bool has_equal(uint32_t legacy, uint32_t *modern) {
    for (size_t index = 0; index < COUNT_OF(equals); index++) {
        if (equals[index].legacy == legacy) {
            *modern = equals[index].modern;
            return true;
        }
    }
    return false;
}

struct legacy_call legacy_calls_read(void) {
    const uint32_t legacy = (uint32_t)thread_current()->registers.value[RAX];
    struct legacy_call call;
    for (unsigned index = 0; index < COUNT_OF(call.argument); index++) {
        call.argument[index] = legacy_calls_argument(index);
    }
    if (!has_equal(legacy, &call.number) || !adapt_arguments(legacy, &call)) {
        call.number = legacy | LEGACY_SYSCALL_BIT;
    }
    return call;
}

void legacy_calls_perform(struct call *call) {
    struct thread *thread = thread_current();
    uint32_t modern;
    call->number = (uint32_t)thread->registers.value[RAX];
    bool is_refused = has_equal(call->number, &modern);
    for (size_t index = 0; index < COUNT_OF(refused); index++) {
        is_refused |= refused[index] == call->number;
    }
    if (is_refused) {
        messages_warn(WARNING_LEGACY_SYSCALL, call->number);
        call->result = -ENOSYS;
        return;
    }
    thread->gate = GATE_LEGACY;
    call_perform_by_comparison(call);
}
