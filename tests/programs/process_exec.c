// What exec keeps and what it resets.
#include "support/process.h"
#include "support/signals.h"

int main(int argc, char **argv) {
    if (argc == 1) {
        CHECK(dup2(0, 20) == 20 && dup3(0, 21, O_CLOEXEC) == 21);
        handle(SIGUSR1, count_signal, 0);
        signal(SIGUSR2, SIG_IGN);
        block(SIGHUP);
        block(SIGSYS);
        CHECK(raise(SIGHUP) == 0);
        SAY("before, as %d", getpid());
        CHECK(fexecve(open(argv[0], O_RDONLY | O_CLOEXEC), (char *[]){"renamed", "", NULL},
                      (char *[]){"ONLY=this", NULL}) == 0);
    }
    CHECK(argc == 2 && strcmp(argv[0], "renamed") == 0 && argv[1][0] == '\0');
    CHECK(strcmp(environ[0], "ONLY=this") == 0 && environ[1] == NULL);
    CHECK(fcntl(20, F_GETFD) == 0);
    CHECK_FAILS(fcntl(21, F_GETFD), EBADF);
    CHECK(signal(SIGUSR1, SIG_DFL) == SIG_DFL && signal(SIGUSR2, SIG_DFL) == SIG_IGN);
    CHECK(is_blocked(SIGHUP) && is_pending(SIGHUP) && is_blocked(SIGSYS) && !is_blocked(SIGSEGV));
    SAY("after, as %d", getpid());
}
