#include "host/doctor/checks.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/base/names.h"
#include "host/doctor/probes.h"

#define SANDBOX "the container's or sandbox's seccomp profile"

const struct check checks[] = {
    {"kernel", probe_kernel, VERDICT_WARNING, "boot Linux 5.11 or later, unless the checks below pass"},
    {"processor", probe_processor, VERDICT_FAILED,
     "use a processor with SSE4.2, XSAVE and FSGSBASE; in a virtual machine, pass the host's model through"},
    {"/proc", probe_proc, VERDICT_FAILED,
     "mount -t proc proc /proc, and boot without proc_mem.force_override=never"},
    {"syscall dispatch", probe_dispatch, VERDICT_FAILED,
     "boot Linux 5.11 or later, and allow prctl in " SANDBOX},
    {"ptrace", probe_ptrace, VERDICT_FAILED,
     "set kernel.yama.ptrace_scope to 0 or 1 (from 3 that takes a reboot); give a container "
     "--cap-add=SYS_PTRACE; "
     "run Reprise outside strace and gdb"},
    {"seccomp", probe_seccomp, VERDICT_FAILED,
     "use a kernel with CONFIG_SECCOMP_FILTER, and allow seccomp and prctl in " SANDBOX},
    {"shared memory", probe_shared_memory, VERDICT_FAILED,
     "raise the sysctls kernel.shmmax, kernel.shmall and kernel.shmmni, and run `ulimit -v unlimited`"},
    {"rdtsc trapping", probe_time_stamp_counter, VERDICT_FAILED, "allow prctl(PR_SET_TSC) in " SANDBOX},
    {"pidfds", probe_pidfds, VERDICT_FAILED, "allow pidfd_open in " SANDBOX},
    {"fixed addresses", probe_fixed_addresses, VERDICT_WARNING,
     "allow personality in " SANDBOX ", so that addresses are the same in every recording"},
    {"PAGEMAP_SCAN", probe_pagemap_scan, VERDICT_WARNING,
     "boot Linux 6.7 or later, or expect programs with huge sparse mappings to record more slowly"},
    {"replay memory", probe_replay_memory, VERDICT_FAILED,
     "set vm.memfd_noexec to 0 or 1, and allow memfd_create and process_vm_readv in " SANDBOX},
    {"trace directory", probe_trace_directory, VERDICT_FAILED,
     "set _RR_TRACE_DIR to a directory that you can write to"},
    {"free space", probe_space, VERDICT_WARNING,
     "remove old traces with `reprise rm`, or set _RR_TRACE_DIR to a larger file system"},
    {"gdb", probe_gdb, VERDICT_WARNING,
     "install a gdb that has Python (`apt-get install gdb`); recording and `replay -a` need none"},
    {"round trip", probe_round_trip, VERDICT_FAILED,
     "follow that message, or report it together with this list"},
    {0},
};

static _Noreturn void run_probe(const struct check *check, struct finding *finding) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    finding->verdict = check->probe() ? VERDICT_OK : check->if_it_fails;
    snprintf(finding->detail, sizeof finding->detail, "%s", failure_text());
    _exit(0);
}

/* A sandbox may kill a process for what it tries, which is an answer too. */
struct finding check_run(const struct check *check) {
    struct finding finding = {.verdict = check->if_it_fails};
    struct finding *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    signal(SIGCHLD, SIG_DFL);
    pid_t pid = shared == MAP_FAILED ? -1 : fork();
    if (pid == 0) {
        run_probe(check, shared);
    }
    int status = 0;
    if (pid < 0 || waitpid(pid, &status, 0) != pid) {
        snprintf(finding.detail, sizeof finding.detail, "cannot start a process to try it: %s",
                 strerror(errno));
    } else if (WIFSIGNALED(status)) {
        snprintf(finding.detail, sizeof finding.detail, "the process that tried it was killed by %s",
                 signal_name(WTERMSIG(status)));
    } else if (WEXITSTATUS(status) == 0) {
        finding = *shared;
    }
    munmap(shared, sizeof *shared);
    return finding;
}
