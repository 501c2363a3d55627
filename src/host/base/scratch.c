#include "host/base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/base/directory.h"

/* It must outlast whatever ends its parent's process group, and keep none of its parent's pipes open. */
static _Noreturn void sweep_after(int lifeline, const char *path) {
    sigset_t everything;
    sigfillset(&everything);
    sigprocmask(SIG_SETMASK, &everything, NULL);
    setsid();
    prctl(PR_SET_NAME, "reprise-sweeper");
    dup2(lifeline, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (char byte; read(STDIN_FILENO, &byte, 1) > 0;) {
    }
    _exit(!directory_remove(AT_FDCWD, path));
}

static bool start_sweeper(struct scratch *scratch) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return false;
    }
    scratch->lifeline = ends[1];
    scratch->sweeper = fork();
    if (scratch->sweeper == 0) {
        sweep_after(ends[0], scratch->path);
    }
    close(ends[0]);
    return scratch->sweeper > 0;
}

bool scratch_open(struct scratch *scratch) {
    const char *setting = getenv("TMPDIR");
    const char *parent = setting != NULL && *setting != '\0' ? setting : "/tmp";
    char *absolute = realpath(parent, NULL);
    char *path = heap_format("%s/reprise.XXXXXX", absolute != NULL ? absolute : parent);
    free(absolute);
    *scratch = (struct scratch){.path = mkdtemp(path), .directory = -1, .lifeline = -1};
    if (scratch->path != NULL && start_sweeper(scratch) &&
        (scratch->directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0) {
        return true;
    }
    failure_note("cannot make a temporary directory in %s: %s; set TMPDIR", parent, strerror(errno));
    if (scratch->path == NULL) {
        free(path);
    } else {
        rmdir(path);
    }
    scratch_close(scratch);
    return false;
}

void scratch_close(struct scratch *scratch) {
    if (scratch->path != NULL && scratch->directory >= 0) {
        close(scratch->directory);
    }
    if (scratch->path != NULL && scratch->lifeline >= 0) {
        shutdown(scratch->lifeline, SHUT_WR); /* for the copies that forks hold too */
        close(scratch->lifeline);
    }
    while (scratch->sweeper > 0 && waitpid(scratch->sweeper, NULL, 0) < 0 && errno == EINTR) {
    }
    free(scratch->path);
    *scratch = (struct scratch){0};
}
