#include "host/hunt/run.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/sys.h"
#include "host/base/directory.h"
#include "host/base/path.h"
#include "host/process/dying.h"
#include "host/trace/chunk.h"

#define POLL_MICROSECONDS 200

struct run_files {
    int input;
    int output;
    int messages;
};

static int create(const char *directory, const char *name) {
    char *path = heap_format("%s/%s", directory, name);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    free(path);
    return descriptor;
}

/* Every run can read a file from its start. A pipe or a terminal could be read by only one. */
static int open_input(void) {
    struct stat status;
    bool is_file = fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode);
    return open(is_file ? "/proc/self/fd/0" : "/dev/null", O_RDONLY | O_CLOEXEC);
}

/* A line may hold NULs, so its end is given apart. */
static bool matches(const struct run_plan *plan, const char *line, uint64_t size) {
    VECTOR_EACH(pattern, &plan->patterns) {
        regmatch_t extent = {0, (regoff_t)min_u64(size, INT_MAX)};
        if (regexec(pattern, line, 1, &extent, REG_STARTEND) == 0) {
            return true;
        }
    }
    return false;
}

static bool find_line(const struct run_plan *plan, const char *path, uint64_t *start) {
    FILE *output = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    bool is_found = false;
    *start = 0;
    for (ssize_t size; !is_found && output != NULL && (size = getline(&line, &capacity, output)) > 0;) {
        is_found = matches(plan, line, (uint64_t)size - (line[size - 1] == '\n'));
        *start += is_found ? 0 : (uint64_t)size;
    }
    free(line);
    if (output != NULL) {
        fclose(output);
    }
    return is_found;
}

static enum run_verdict judge(const struct recording_result *result) {
    if (result->end == RECORDING_REFUSED) {
        return RUN_REFUSED;
    }
    if (!result->is_complete) {
        return RUN_UNRECORDED;
    }
    if (result->end == RECORDING_TIMED_OUT) {
        return RUN_TIMED_OUT;
    }
    if (result->status != 0) {
        return result->status > 0 ? RUN_EXITED : RUN_SIGNALLED;
    }
    return RUN_PASSED;
}

/* Only the last to get here finds the shared directory empty. */
void run_remove(const char *directory, pid_t hunt) {
    directory_remove(AT_FDCWD, directory);
    if (getppid() != hunt) {
        rmdir(path_parent(path_tidy(directory)));
    }
}

/* In a process group of its own, the command neither hears Ctrl-C nor reaches the hunt with `kill 0`. */
static _Noreturn void record_and_judge(const struct run_plan *plan, const char *directory,
                                       const struct run_files *files, struct run_outcome *outcome) {
    pid_t hunt = getppid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setpgid(0, 0);
    dup2(files->input, STDIN_FILENO);
    dup2(files->output, STDOUT_FILENO);
    dup2(files->output, STDERR_FILENO);
    sigprocmask(SIG_SETMASK, &plan->signal_mask, NULL);

    struct recording_options options = plan->recording;
    options.output = heap_format("%s/" RUN_TRACE, directory);
    options.message_descriptor = files->messages;
    options.seed = outcome->seed;
    const uint64_t start_time = sys_clock(CLOCK_MONOTONIC);
    struct recording_result result = recording_run(&options);
    outcome->duration = sys_clock(CLOCK_MONOTONIC) - start_time;
    dying_end_descendants();
    if (getppid() != hunt) {
        run_remove(directory, hunt);
        _exit(0);
    }

    enum run_verdict verdict = judge(&result);
    char *output = heap_format("%s/" RUN_OUTPUT, directory);
    if (verdict == RUN_PASSED && plan->patterns.count > 0 && find_line(plan, output, &outcome->line_start)) {
        verdict = RUN_MATCHED;
    }
    outcome->status = result.status;
    outcome->is_deadlocked = result.is_deadlocked;
    outcome->verdict = verdict;
    _exit(0);
}

pid_t run_start(const struct run_plan *plan, const char *directory, struct run_outcome *outcome) {
    struct run_files files = {-1, -1, -1};
    bool is_ready = mkdir(directory, S_IRWXU) == 0 && (files.input = open_input()) >= 0 &&
                    (files.output = create(directory, RUN_OUTPUT)) >= 0 &&
                    (files.messages = create(directory, RUN_MESSAGES)) >= 0;
    pid_t pid = is_ready ? fork() : -1;
    if (pid == 0) {
        record_and_judge(plan, directory, &files, outcome);
    }
    if (pid < 0) {
        failure_note("cannot start a run in %s: %s", directory, strerror(errno));
    }
    close(files.input);
    close(files.output);
    close(files.messages);
    return pid;
}

/* A recorder's System V segment would outlive it for a moment, which is over once it has begun its trace. */
void run_await_killable(pid_t pid, const char *directory) {
    char *version = heap_format("%s/" RUN_TRACE "/" VERSION_FILE, directory);
    siginfo_t change = {0};
    while (access(version, F_OK) != 0 &&
           waitid(P_PID, (id_t)pid, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
           change.si_pid == 0) {
        usleep(POLL_MICROSECONDS);
    }
    free(version);
}
