// Usage: outcome FILE COMMAND...
//
// Runs the command and writes "exit=N" or "signal=NAME" to FILE, which a shell cannot tell apart. The
// command starts with default signal handling whatever the test runner's was, and dumps no core.
#include "support/process.h"
#include "support/signals.h"

#include <sys/resource.h>

static void execute(char **command) {
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    CHECK(sigprocmask(SIG_SETMASK, &none, NULL) == 0);
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    CHECK(execvp(command[0], command) == 0);
}

int main(int argc, char **argv) {
    CHECK(argc >= 3);
    // Ctrl-C is meant for the command.
    signal(SIGINT, SIG_IGN);
    pid_t child = fork_checked();
    if (child == 0) {
        execute(argv + 2);
    }
    int status = wait_for(child, 0);

    FILE *file = fopen(argv[1], "w");
    CHECK(file != NULL);
    if (WIFEXITED(status)) {
        fprintf(file, "exit=%d\n", WEXITSTATUS(status));
    } else {
        fprintf(file, "signal=%s\n", sigabbrev_np(WTERMSIG(status)));
    }
    CHECK(fclose(file) == 0);
    return 0;
}
