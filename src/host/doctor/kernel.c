/* Probes of what the kernel and the processor offer. Their processes end at once, so they free nothing. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/sys.h"
#include "core/channel/layout.h"
#include "host/base/io.h"
#include "host/doctor/probes.h"
#include "host/process/cpu.h"
#include "host/record/channel/segments.h"

#define OLDEST_RELEASE "5.11"
#define SETTING_BYTES 64
#define SCAN_REQUEST_WORDS 12
#define SCAN_IOCTL _IOWR('f', 16, uint64_t[SCAN_REQUEST_WORDS])
#define MEMFD_MUST_EXECUTE 0x10U /* MFD_EXEC, of Linux 6.3 */

static const char *setting(const char *name) {
    struct byte_buffer text = {0};
    char *path = heap_format("/proc/sys/%s", name);
    bool is_read = io_read_file(AT_FDCWD, path, SETTING_BYTES, &text);
    free(path);
    return is_read ? strsep((char **)&text.items, "\n") : "absent";
}

/* A child that lasts as long as the probe does. */
static pid_t start_idler(void) {
    int ends[2];
    pid_t pid = pipe(ends) == 0 ? fork() : -1;
    if (pid == 0) {
        close(ends[1]);
        _exit((int)read(ends[0], ends, 1));
    }
    return pid;
}

static void end_idler(pid_t pid) {
    int error = errno;
    if (pid > 0 && kill(pid, SIGKILL) == 0) {
        waitpid(pid, NULL, 0);
    }
    errno = error;
}

bool probe_kernel(void) {
    struct utsname system = {0};
    uname(&system);
    if (strverscmp(system.release, OLDEST_RELEASE) < 0) {
        return failure("Linux %s is older than " OLDEST_RELEASE, system.release);
    }
    return check_passes("Linux %s", system.release);
}

bool probe_processor(void) {
    return cpu_is_supported() && check_passes("it has SSE4.2, XSAVE and FSGSBASE");
}

bool probe_proc(void) {
    int memory = open("/proc/self/mem", O_RDWR | O_CLOEXEC);
    if (memory < 0) {
        return failure("cannot open /proc/self/mem: %s", strerror(errno));
    }
    void *page = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pid_t idler = start_idler();
    /* A kernel may let only a tracer write to read-only pages. That ptrace is refused is another check's
     * news. */
    bool is_traced = ptrace(PTRACE_SEIZE, idler, NULL, 0) == 0;
    char *path = heap_format("/proc/%d/mem", idler);
    bool is_written =
        !is_traced || pwrite(open(path, O_RDWR | O_CLOEXEC), "", 1, (off_t)as_address(page)) == 1;
    free(path);
    end_idler(idler);
    return is_written ? check_passes("it is mounted")
                      : failure("cannot write to a child's code through /proc: %s", strerror(errno));
}

static volatile char selector;
static sigjmp_buf after_trap;

static void on_trap(int number) {
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    siglongjmp(after_trap,
               number); /* NOLINT(bugprone-signal-handler,cert-sig30-c): the trap is synchronous */
}

bool probe_dispatch(void) {
    signal(SIGSYS, on_trap);
    if (sigsetjmp(after_trap, 1) != 0) {
        return check_passes("syscalls can be trapped");
    }
    if (prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &selector) != 0) {
        return failure("Syscall User Dispatch cannot be turned on: %s", strerror(errno));
    }
    selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    sys(SYS_getppid);
    return failure("Syscall User Dispatch let a syscall through");
}

bool probe_time_stamp_counter(void) {
    signal(SIGSEGV, on_trap);
    if (sigsetjmp(after_trap, 1) != 0) {
        prctl(PR_SET_TSC, PR_TSC_ENABLE);
        return check_passes("PR_SET_TSC makes it fault");
    }
    if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0) {
        return failure("PR_SET_TSC is refused: %s", strerror(errno));
    }
    __asm__ volatile("rdtsc" : : : "rax", "rdx");
    return failure("PR_SET_TSC has no effect");
}

bool probe_ptrace(void) {
    const char *scope = setting("kernel/yama/ptrace_scope");
    pid_t idler = start_idler();
    bool is_seized = idler > 0 && ptrace(PTRACE_SEIZE, idler, NULL, 0) == 0;
    end_idler(idler);
    return is_seized ? check_passes("a child can be traced; Yama's ptrace_scope is %s", scope)
                     : failure("cannot trace a child: %s; Yama's ptrace_scope is %s", strerror(errno), scope);
}

bool probe_seccomp(void) {
    const bool is_filtered = prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER;
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){1, &allow}) != 0) {
        return failure("cannot install the kind of filter that confines a replay: %s", strerror(errno));
    }
    return check_passes("a replay can be confined; Reprise itself runs under %s filter",
                        is_filtered ? "a" : "no");
}

bool probe_shared_memory(void) {
    const char *reach = segments_can_be_files()
                            ? "programs can be followed into new IPC namespaces"
                            : "without memfd, pidfd_getfd and an unlimited ulimit -f, programs that "
                              "start in a new IPC namespace will run unrecorded";
    const size_t size = MAILBOX_BYTES;
    int segment = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | S_IRWXU);
    bool is_attached = segment >= 0 && shmat(segment, NULL, 0) != MAP_FAILED;
    int error = errno;
    shmctl(segment, IPC_RMID, NULL);
    if (segment < 0) {
        return failure(
            "cannot make a System V segment of %zu bytes: %s; shmmax is %s, shmall %s and shmmni %s", size,
            strerror(error), setting("kernel/shmmax"), setting("kernel/shmall"), setting("kernel/shmmni"));
    }
    return is_attached
               ? check_passes("a sparse System V segment of %zu MiB can be attached; %s", size / MIB, reach)
               : failure("cannot attach a System V segment of %zu MiB: %s", size / MIB, strerror(error));
}

bool probe_pidfds(void) {
    return syscall(SYS_pidfd_open, getpid(), 0) >= 0 ? check_passes("processes can be watched")
                                                     : failure("pidfd_open is refused: %s", strerror(errno));
}

bool probe_fixed_addresses(void) {
    return personality(ADDR_NO_RANDOMIZE) >= 0
               ? check_passes("randomisation can be turned off")
               : failure("cannot turn address randomisation off: %s", strerror(errno));
}

/* An empty range is enough to learn whether the kernel knows the request. */
bool probe_pagemap_scan(void) {
    uint64_t request[SCAN_REQUEST_WORDS] = {sizeof request};
    int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    return pagemap >= 0 && ioctl(pagemap, SCAN_IOCTL, request) >= 0
               ? check_passes("pages in use can be listed quickly")
               : failure("it is not available: %s", strerror(errno));
}

bool probe_replay_memory(void) {
    int file = memfd_create("probe", MEMFD_MUST_EXECUTE);
    if (file < 0 && (errno != EINVAL || memfd_create("probe", 0) < 0)) {
        return failure("cannot make an executable memfd: %s; vm.memfd_noexec is %s", strerror(errno),
                       setting("vm/memfd_noexec"));
    }
    char copy;
    struct iovec byte = {&copy, 1};
    pid_t idler = start_idler();
    bool is_read = process_vm_readv(idler, &byte, 1, &byte, 1, 0) == 1;
    end_idler(idler);
    return is_read ? check_passes("memfds are executable, and a child's memory can be read")
                   : failure("cannot read a child's memory: %s", strerror(errno));
}
