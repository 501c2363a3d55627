// Usage: sabotage fail|fill|kill N MARK COMMAND...
//
// Runs the command, and troubles its own threads but none of its children. MARK is created if it comes to
// that.
//
//   fail   Its Nth change to a file system fails with EIO.
//   fill   The disk fills at that change: a write is cut in half, and every later change fails with ENOSPC.
//   kill   It gets SIGKILL before its Nth syscall, and stays a zombie until all its descendants have ended.
#include "support/check.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <poll.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/user.h>
#include <sys/wait.h>

#define SYSCALL_STOP (SIGTRAP | 0x80)
#define NO_SYSCALL (-1ULL)
// Ends a hang, and is far above what anything needs.
#define PATIENCE_MILLISECONDS 60000

static const char *mode;
static long countdown;
static const char *mark;
static pid_t command;
static int descendants[2]; // a pipe that they all inherit

static bool is_mode(const char *name) {
    return strcmp(mode, name) == 0;
}

static bool is_own_file(unsigned long long descriptor) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%llu", command, descriptor);
    struct stat status;
    struct statfs system;
    return descriptor > STDERR_FILENO && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           statfs(path, &system) == 0 && system.f_type != PROC_SUPER_MAGIC;
}

static bool changes_files(const struct user_regs_struct *call) {
    switch (call->orig_rax) {
    case SYS_write:
    case SYS_pwrite64:
    case SYS_writev:
    case SYS_sendfile:
        return is_own_file(call->rdi);
    case SYS_openat:
        return (call->rdx & O_CREAT) || (call->rdx & O_TMPFILE) == O_TMPFILE;
    case SYS_ioctl:
        return call->rsi == FICLONE || call->rsi == FICLONERANGE;
    case SYS_copy_file_range:
    case SYS_fsync:
    case SYS_mkdir:
    case SYS_mkdirat:
    case SYS_linkat:
    case SYS_symlink:
    case SYS_rename:
    case SYS_renameat:
    case SYS_renameat2:
        return true;
    default:
        return false;
    }
}

static _Noreturn void kill_and_outwait(void) {
    CHECK(kill(command, SIGKILL) == 0);
    struct pollfd end = {.fd = descendants[0], .events = POLLIN};
    if (poll(&end, 1, PATIENCE_MILLISECONDS) != 1) {
        fputs("sabotage: the command's descendants hang\n", stderr);
        kill(-command, SIGKILL);
        exit(EXIT_FAILURE);
    }
    exit(128 + SIGKILL);
}

static void before_syscall(struct user_regs_struct *call) {
    if (!is_mode("kill") && !changes_files(call)) {
        return;
    }
    if (--countdown == 0) {
        CHECK(close(creat(mark, 0600)) == 0);
    }
    if (countdown == 0 && is_mode("kill")) {
        kill_and_outwait();
    }
    if (countdown == 0 && is_mode("fill") && call->orig_rax == SYS_write && call->rdx > 1) {
        call->rdx /= 2;
    } else if (countdown == 0 || (countdown < 0 && is_mode("fill"))) {
        call->orig_rax = NO_SYSCALL;
        call->rax = (unsigned long long)-(is_mode("fill") ? ENOSPC : EIO);
    }
}

// Returns the signal to pass on.
static int handle_stop(pid_t thread, int status) {
    struct __ptrace_syscall_info info = {0};
    struct user_regs_struct call;
    if (WSTOPSIG(status) != SYSCALL_STOP) {
        return status >> 16 == 0 ? WSTOPSIG(status) : 0;
    }
    if (ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof info, &info) > 0 &&
        info.op == PTRACE_SYSCALL_INFO_ENTRY && ptrace(PTRACE_GETREGS, thread, NULL, &call) == 0) {
        before_syscall(&call);
        ptrace(PTRACE_SETREGS, thread, NULL, &call);
    }
    return 0;
}

static void start(char **words) {
    int go[2];
    CHECK(pipe(descendants) == 0 && pipe2(go, O_CLOEXEC) == 0 && (command = fork()) >= 0);
    if (command == 0) {
        char byte;
        CHECK(setpgid(0, 0) == 0 && read(go[0], &byte, 1) == 1 && execvp(words[0], words) == 0);
    }
    CHECK(ptrace(PTRACE_SEIZE, command, NULL,
                 PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC) == 0);
    CHECK(close(descendants[1]) == 0 && write(go[1], "", 1) == 1);
}

int main(int argc, char **argv) {
    CHECK(argc >= 5);
    mode = argv[1];
    countdown = strtol(argv[2], NULL, 10);
    mark = argv[3];
    CHECK(is_mode("fail") || is_mode("fill") || is_mode("kill"));
    start(argv + 4);
    for (;;) {
        int status;
        pid_t thread = waitpid(-1, &status, __WALL);
        CHECK(thread > 0);
        if (WIFSTOPPED(status)) {
            ptrace(PTRACE_SYSCALL, thread, NULL, (long)handle_stop(thread, status));
        } else if (thread == command) {
            return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
    }
}
