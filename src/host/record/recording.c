/* A recording from start to finish: the checks, the trace directory, the root process and the supervisor's
 * signals. */
#include "host/record/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "host/library/catalog.h"
#include "host/library/locations.h"
#include "host/process/cpu.h"
#include "host/record/attach/attached.h"
#include "host/record/supervisor/chaos.h"
#include "host/record/supervisor/supervisor.h"

#define KERNEL_SIGNAL_COUNT 64
#define DEFAULT_TIME_SLICE (4 * MILLISECOND)

/* For the signal handlers. */
static _Atomic uint32_t *bell;
static pid_t root_pid;

/* The root waits for one pipe to close before its exec, and writes errno to the other if that fails. */
struct root_pipes {
    int go[2];
    int error[2];
};

static bool kernel_is_supported(void) {
    return prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0) == 0 ||
           failure("this kernel has no syscall user dispatch; recording needs Linux 5.11 or later");
}

/* Raw calls, since libc hides the signals that it uses itself. Leaves every signal blocked. */
static void take_inheritance(struct inheritance *inherited) {
    const uint64_t everything = UINT64_MAX;
    *inherited = (struct inheritance){.output_tags = {[STDOUT_FILENO] = 1, [STDERR_FILENO] = 2}};
    sys(SYS_rt_sigprocmask, SIG_SETMASK, &everything, &inherited->blocked_signals, sizeof everything);
    for (int number = 1; number <= KERNEL_SIGNAL_COUNT; number++) {
        struct kernel_sigaction action = {0};
        sys(SYS_rt_sigaction, number, NULL, &action, sizeof everything);
        inherited->ignored_signals |= action.handler == (uint64_t)SIG_IGN ? SIGNAL_BIT(number) : 0;
    }
}

static _Noreturn void become_root(const struct recording_options *options, const struct root_pipes *pipes,
                                  uint64_t blocked_signals) {
    close(pipes->go[1]);
    char go = 0;
    if (read(pipes->go[0], &go, 1) == 1) {
        VECTOR_EACH(setting, &options->environment) {
            putenv(*setting);
        }
        personality((unsigned)personality(UINT32_MAX) | ADDR_NO_RANDOMIZE);
        if ((options->runtime_options & OPTION_CHAOS) && options->shown_cores == 0 && options->aims == NULL) {
            chaos_choose_cores(options->seed);
        }
        sys(SYS_rt_sigprocmask, SIG_SETMASK, &blocked_signals, NULL, sizeof blocked_signals);
        execvp(options->command[0], options->command);
        int error = errno;
        sys(SYS_write, pipes->error[1], &error, sizeof error);
    }
    _exit(EX_UNAVAILABLE);
}

static bool start_root(const struct recording_options *options, struct root *root, struct root_pipes *pipes) {
    take_inheritance(&root->inherited);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (pipe2(pipes->go, O_CLOEXEC) != 0 || pipe2(pipes->error, O_CLOEXEC) != 0 || (root->pid = fork()) < 0) {
        return failure("cannot start a process: %s", strerror(errno));
    }
    if (root->pid == 0) {
        become_root(options, pipes, root->inherited.blocked_signals);
    }
    close(pipes->go[0]);
    close(pipes->error[1]);
    return execs_seize(root->pid) || failure("ptrace is not permitted here (%s); in a container allow "
                                             "SYS_PTRACE, and otherwise see kernel.yama.ptrace_scope",
                                             strerror(errno));
}

static void on_child(int number) {
    (void)number;
    arena_ring_bell(bell); /* NOLINT(bugprone-signal-handler,cert-sig30-c): an atomic add and a raw syscall */
}

static void forward(int number) {
    int error = errno;
    kill(root_pid, number);
    errno = error;
}

/* The terminal sends its signals to the program itself. Our threads have started, and keep everything
 * blocked. */
static void take_charge_of_signals(void) {
    struct sigaction action = {.sa_handler = on_child, .sa_flags = SA_RESTART};
    sigaction(SIGCHLD, &action, NULL);
    action.sa_handler = forward;
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
    sigset_t handled;
    sigemptyset(&handled);
    const int numbers[] = {SIGCHLD, SIGTERM, SIGHUP, SIGTSTP, SIGTTIN};
    for (size_t index = 0; index < COUNT_OF(numbers); index++) {
        sigaddset(&handled, numbers[index]);
    }
    pthread_sigmask(SIG_UNBLOCK, &handled, NULL);
}

/* Whoever reads the program's output must see its end when the program closes it. */
static void step_aside(const struct recording_options *options) {
    if (options->message_descriptor >= 0) {
        dup2(options->message_descriptor, STDERR_FILENO);
    }
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int descriptor = STDIN_FILENO; null >= 0 && descriptor <= STDOUT_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) == 0) {
            dup2(null, descriptor);
        }
    }
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void explain_failed_start(const char *program, const struct root_pipes *pipes) {
    int error = 0;
    if (read(pipes->error[0], &error, sizeof error) == sizeof error) {
        failure_note("cannot run %s: %s; check its path and its permissions", program, strerror(error));
    } else {
        failure_note("cannot record %s: %s", program, failure_text());
    }
}

/* Returns whether the program started. */
static bool supervise(const struct recording_options *options, struct recorder *recorder, struct root *root) {
    struct root_pipes pipes;
    if (!start_root(options, root, &pipes)) {
        return false;
    }
    struct supervisor supervisor;
    if (!supervisor_open(&supervisor, recorder, root, options)) {
        return false;
    }
    bell = &recorder->segments.arena->message_bell;
    root_pid = root->pid;
    take_charge_of_signals();
    step_aside(options);
    sys(SYS_write, pipes.go[1], "", 1);
    failure_note("it was killed as it started");
    supervisor_run(&supervisor, options);
    supervisor_close(&supervisor);
    if (!root->has_started) {
        explain_failed_start(options->command[0], &pipes);
    }
    return root->has_started;
}

static bool announce(const struct recording_options *options, const char *path) {
    if (options->print_descriptor < 0) {
        return true;
    }
    char *absolute = realpath(path, NULL);
    bool is_printed = dprintf(options->print_descriptor, "%s\n", absolute == NULL ? path : absolute) > 0 ||
                      failure("cannot print the trace's path to descriptor %d: %s", options->print_descriptor,
                              strerror(errno));
    free(absolute);
    return is_printed;
}

static struct recording_result refuse(int status) {
    return (struct recording_result){.end = RECORDING_REFUSED, .status = failure_report(status)};
}

static void keep_or_remove(const struct recording_options *options, const char *path, int status) {
    if (options->keeps_only_failure && status == 0) {
        if (!locations_remove_trace(path)) {
            failure_report(0);
        }
        file_store_prune(STORE_ALLOWANCE);
        return;
    }
    if (options->keeps_only_failure && options->output == NULL) {
        locations_mark_latest(path);
    }
    if (options->keeps_only_failure) {
        report("the command failed, so its trace is kept in %s", path);
    }
}

static struct recording_result record_into(const struct recording_options *options, const char *path) {
    static struct recorder recorder; /* the watcher outlives this call */
    struct root root = {0};
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_open = recorder_open(&recorder, directory, options);
    /* Now, since a recorder that is killed has no later. */
    if (is_open && options->output == NULL && !options->keeps_only_failure) {
        locations_mark_latest(path);
    }
    if (!is_open || !announce(options, path) ||
        !(options->attach_to != 0 ? attached_supervise : supervise)(options, &recorder, &root)) {
        struct recording_result refusal = refuse(EX_UNAVAILABLE);
        catalog_remove(path);
        return refusal;
    }
    if (options->aim_log != NULL) {
        chaos_copy_aim_log(&recorder.segments, options->aim_log);
    }
    struct recording_result result = {.end = root.has_timed_out ? RECORDING_TIMED_OUT : RECORDING_ENDED,
                                      .status = WIFEXITED(root.wait_status) ? WEXITSTATUS(root.wait_status)
                                                                            : -WTERMSIG(root.wait_status),
                                      .is_complete = recorder_close(&recorder),
                                      .is_deadlocked = root.is_deadlocked};
    keep_or_remove(options, path, result.status);
    if (options->tell_of_failure != NULL && result.status != 0 && options->attach_to == 0) {
        options->tell_of_failure(path, options->output == NULL);
    }
    if (options->attach_to != 0) {
        result.status = result.is_complete ? 0 : EX_IOERR;
    }
    return result;
}

struct recording_options recording_defaults(void) {
    return (struct recording_options){
        .print_descriptor = -1, .message_descriptor = -1, .time_slice = DEFAULT_TIME_SLICE};
}

struct recording_result recording_run(const struct recording_options *options) {
    if (!kernel_is_supported() || !cpu_is_supported()) {
        return refuse(EX_UNAVAILABLE);
    }
    char *program =
        options->attach_to != 0 ? attached_check(options) : heap_format("%s", options->command[0]);
    if (program == NULL) {
        return refuse(EX_UNAVAILABLE);
    }
    char *path = locations_create_trace(options->output, program);
    free(program);
    if (path == NULL) {
        return refuse(EX_CANTCREAT);
    }
    struct recording_result result = record_into(options, path);
    free(path);
    return result;
}
