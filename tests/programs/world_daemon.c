// A daemon leaves its session, replaces every descriptor, drops its privileges and starts another program.
// test: flag=-w
#include "support/process.h"
#include "support/signals.h"

#define NOBODY 65534
#define KEPT_OUTPUT 200
#define LIFELINE 201

static void serve(void) {
    int null = open("/dev/null", O_RDWR);
    CHECK(chdir("/") == 0 && dup2(STDOUT_FILENO, KEPT_OUTPUT) == KEPT_OUTPUT);
    for (int fd = 0; fd < KEPT_OUTPUT; fd++) {
        CHECK(fd == STDERR_FILENO || dup2(null, fd) == fd);
    }
    CHECK(geteuid() != 0 || (setgid(NOBODY) == 0 && setuid(NOBODY) == 0));
    start_ticking(count_signal, 0, 1000);
    dprintf(KEPT_OUTPUT, "%lu laps\n", spin_until_counted(3));
    stop_ticking();
    exec_self("served");
}

static void detach(void) {
    CHECK(setsid() == getpid());
    start_child(serve);
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc == 1) {
        // The pipe closes when the daemon ends, by which time it has printed everything.
        struct pipe_ends ends = make_pipe();
        CHECK(dup2(ends.write, LIFELINE) == LIFELINE && close(ends.write) == 0);
        expect_exit(start_child(detach), 0);
        char byte = 0;
        CHECK(close(LIFELINE) == 0 && read(ends.read, &byte, 1) == 0);
    } else {
        SAY("nobody hears this");
        dprintf(KEPT_OUTPUT, "process %d of user %d\n", getpid(), geteuid());
    }
}
