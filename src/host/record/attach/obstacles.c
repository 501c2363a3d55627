#include "host/record/attach/obstacles.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "host/base/directory.h"
#include "host/base/io.h"
#include "host/process/proc_maps.h"
#include "host/process/proc_status.h"
#include "host/record/attach/detaching.h"
#include "host/record/attach/filters.h"
#include "host/record/supervisor/launching.h"

#define YAMA_FOR_NOBODY 3

static bool explain_permission(pid_t pid) {
    struct byte_buffer text = {0};
    unsigned long scope = io_read_file(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", PAGE_BYTES, &text)
                              ? strtoul((const char *)text.items, NULL, 10)
                              : 0;
    free(text.items);
    if (scope != 0) {
        return failure("no permission to trace process %d: kernel.yama.ptrace_scope is %lu; %s", pid, scope,
                       scope < YAMA_FOR_NOBODY ? "set it to 0, or run as root"
                                               : "only a reboot can lower it");
    }
    return failure("no permission to trace process %d, though kernel.yama.ptrace_scope does not forbid it; "
                   "run as its user or as root, and in a container allow SYS_PTRACE",
                   pid);
}

bool obstacles_explain(pid_t pid, int error) {
    if (error == EPERM || error == EACCES) {
        return explain_permission(pid);
    }
    return error == ESRCH || error == ENOENT
               ? failure("there is no process %d; `ps` lists those that are running", pid)
               : failure("cannot stop process %d: %s", pid, strerror(error));
}

static bool check_thread(pid_t pid, const char *status) {
    const char *features = proc_status_field(status, "x86_Thread_features");
    uint64_t tracer = proc_status_number(status, "TracerPid");
    if (tracer != 0) {
        return failure("process %d is already traced by process %lu; detach that first", pid, tracer);
    }
    if (*proc_status_field(status, "State") == 'T') {
        return failure("process %d is stopped; continue it first", pid);
    }
    return memmem(features, strcspn(features, "\n"), "shstk", strlen("shstk")) == NULL ||
           failure("process %d has a shadow stack, which the recorder's jumps would violate; record it from "
                   "its start, and it is told that the kernel has none",
                   pid);
}

static bool check_process(pid_t pid, const char *status, struct keep_limit keep) {
    uint64_t leader = proc_status_number(status, "Tgid");
    if (leader != (uint64_t)pid) {
        return failure("%d is a thread; give its process, %lu", pid, leader);
    }
    if (pid == getpid() || *proc_status_field(status, "VmSize") == '\0') {
        return failure("process %d is %s; give the pid of a program", pid,
                       pid == getpid() ? "this recorder" : "ending, or is a kernel thread");
    }
    uint64_t bytes = (proc_status_number(status, "RssAnon") + proc_status_number(status, "RssShmem") +
                      proc_status_number(status, "VmSwap")) *
                     KIB;
    return keep.bytes == 0 || bytes <= keep.bytes ||
           failure("--keep-last is too small for one snapshot of process %d, which has %lu MiB of its own; "
                   "give it %luM or more",
                   pid, bytes / MIB + 1, 3 * (bytes / MIB + 1));
}

static bool check_namespaces(pid_t pid, int directory) {
    return (proc_status_shares_namespace(directory, "pid") &&
            proc_status_shares_namespace(directory, "pid_for_children") &&
            proc_status_shares_namespace(directory, "ipc")) ||
           failure("process %d is in another pid or IPC namespace; run Reprise there, as `nsenter --target "
                   "%d --all` does",
                   pid, pid);
}

static bool check_descriptors(pid_t pid, int directory) {
    int descriptors = openat(directory, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct name_list names = directory_list(descriptors);
    bool has_ring = false;
    VECTOR_EACH(name, &names) {
        char target[64] = {0};
        has_ring |= readlinkat(descriptors, *name, target, sizeof target - 1) > 0 &&
                    strcmp(target, IO_URING_NAME) == 0;
    }
    name_list_free(&names);
    sys(SYS_close, descriptors);
    return !has_ring || failure(USES_IO_URING, pid);
}

static bool check_memory(pid_t pid, int directory) {
    int memory = openat(directory, "mem", O_RDONLY | O_CLOEXEC);
    if (memory < 0) {
        return obstacles_explain(pid, errno);
    }
    enum runtime_presence presence = detaching_find_runtime(memory);
    close(memory);
    return presence != RUNTIME_AT_WORK || failure("process %d is already being recorded; end that recording "
                                                  "first, or keep a copy of it with `reprise save`",
                                                  pid);
}

bool obstacles_check(pid_t pid, struct keep_limit keep) {
    struct thread_list tids = proc_status_list_threads(pid);
    int directory = tids.count == 0 ? -1 : proc_status_open_directory(tids.items[0]);
    bool is_clear = directory >= 0 || obstacles_explain(pid, ESRCH);
    for (size_t index = 0; is_clear && index < tids.count; index++) {
        char *status = proc_status_read(tids.items[index]);
        is_clear = (index > 0 || check_process(pid, status, keep)) && check_thread(pid, status);
        free(status);
    }
    is_clear = is_clear && check_memory(pid, directory) && check_namespaces(pid, directory) &&
               check_descriptors(pid, directory);
    sys(SYS_close, directory);
    free(tids.items);
    return is_clear;
}

bool obstacles_check_frozen(const struct frozen_process *process) {
    VECTOR_EACH(thread, &process->threads) {
        if (thread->is_stopped_by_job_control) {
            return failure("process %d is stopped; continue it first", process->pid);
        }
        if (thread->registers.cs != CODE_SEGMENT_64) {
            return failure("process %d is a 32-bit program, and only x86-64 ones can be recorded",
                           process->pid);
        }
        if (!filters_check(process->pid, thread->tid)) {
            return false;
        }
    }
    return true;
}
