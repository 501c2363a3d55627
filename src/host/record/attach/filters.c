#include "host/record/attach/filters.h"

#include <errno.h>
#include <linux/audit.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/shm.h>
#include <unistd.h>

#include "core/base/seccomp_filter.h"
#include "core/channel/tables.h"
#include "host/base/names.h"
#include "host/process/proc_status.h"

#define REMEDY "record it from its start, and the filters that it installs will let the recorder through"

/* What the runtime calls for itself, with the arguments that filters commonly look at. */
static const struct {
    int number;
    uint64_t arguments[4];
} needed[] = {
    {SYS_shmat, {0, RUNTIME_CODE, SHM_RDONLY | SHM_EXEC | SHM_REMAP}},
    {SYS_shmat, {0, MAILBOX_START, SHM_REMAP}},
    {SYS_mmap, {0, PAGE_BYTES, ANY_PROTECTION, MAP_PRIVATE | MAP_ANONYMOUS}},
    {SYS_mprotect, {0, PAGE_BYTES, ANY_PROTECTION}},
    {SYS_prctl, {PR_SET_SYSCALL_USER_DISPATCH}},
    {SYS_prctl, {PR_SET_TSC}},
    {SYS_prctl, {PR_SET_PTRACER}},
    {SYS_prctl, {PR_GET_NAME}},
    {SYS_prctl, {PR_GET_TID_ADDRESS}},
    {SYS_prctl, {PR_GET_CHILD_SUBREAPER}},
    {SYS_clone, {CLONE_VM | CLONE_VFORK | CLONE_FILES}},
    {SYS_clone, {CLONE_FILES | SIGCHLD}},
    {SYS_futex, {0, FUTEX_WAIT}},
    {SYS_futex, {0, FUTEX_REQUEUE}},
    {SYS_munmap, {0}},
    {SYS_madvise, {0}},
    {SYS_mincore, {0}},
    {SYS_msync, {0}},
    {SYS_brk, {0}},
    {SYS_sysinfo, {0}},
    {SYS_sigaltstack, {0}},
    {SYS_rt_sigaction, {0}},
    {SYS_rt_sigprocmask, {0}},
    {SYS_rt_sigreturn, {0}},
    {SYS_rt_tgsigqueueinfo, {0}},
    {SYS_tgkill, {0}},
    {SYS_kill, {0}},
    {SYS_timer_create, {0}},
    {SYS_timer_settime, {0}},
    {SYS_timer_delete, {0}},
    {SYS_clock_gettime, {0}},
    {SYS_getpid, {0}},
    {SYS_set_tid_address, {0}},
    {SYS_get_robust_list, {0}},
    {SYS_set_robust_list, {0}},
    {SYS_rseq, {0}},
    {SYS_sched_getaffinity, {0}},
    {SYS_sched_setaffinity, {0}},
    {SYS_getcpu, {0}},
    {SYS_open, {0}},
    {SYS_close, {0}},
    {SYS_close_range, {0}},
    {SYS_read, {0}},
    {SYS_pread64, {0}},
    {SYS_lseek, {0}},
    {SYS_ioctl, {0}},
    {SYS_fcntl, {0}},
    {SYS_stat, {0}},
    {SYS_fstat, {0}},
    {SYS_fstatfs, {0}},
    {SYS_poll, {0}},
    {SYS_wait4, {0}},
    {SYS_setsid, {0}},
    {SYS_exit, {0}},
    {SYS_exit_group, {0}},
};

static bool check_filter(pid_t pid, const struct sock_filter *filter) {
    for (size_t index = 0; index < COUNT_OF(needed); index++) {
        struct seccomp_data data = {needed[index].number, AUDIT_ARCH_X86_64, RUNTIME_CODE, {0}};
        memcpy(data.args, needed[index].arguments, sizeof needed->arguments);
        uint32_t action = seccomp_filter_run(filter, &data) & SECCOMP_RET_ACTION_FULL;
        if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG) {
            return failure(
                "process %d has a seccomp filter that forbids %s, which the recorder needs; " REMEDY, pid,
                syscall_name((uint32_t)data.nr));
        }
    }
    return true;
}

static uint64_t status_number(pid_t tid, const char *name) {
    char *status = proc_status_read(tid);
    uint64_t number = proc_status_number(status, name);
    free(status);
    return number;
}

bool filters_check(pid_t pid, pid_t tid) {
    if (status_number(tid, "Seccomp") == SECCOMP_MODE_STRICT) {
        return failure("process %d is in seccomp's strict mode; " REMEDY, pid);
    }
    /* A container gives all its processes the same ones, and then none of them may read any. */
    uint64_t count = status_number(tid, "Seccomp_filters");
    if (count == 0 || count == status_number(getpid(), "Seccomp_filters")) {
        return true;
    }
    static struct sock_filter filter[BPF_MAXINSNS];
    for (uint64_t index = 0; index < count; index++) {
        if (ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, filter) <= 0) {
            return failure(
                "process %d has a seccomp filter that cannot be examined (%s); run as root, or " REMEDY, pid,
                strerror(errno));
        }
        if (!check_filter(pid, filter)) {
            return false;
        }
    }
    return true;
}
