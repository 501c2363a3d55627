// A child is stopped and continued, both while it spins and while it sleeps in a call.
#include "support/process.h"
#include "support/signals.h"

static struct pipe_ends to_child;
static struct pipe_ends to_parent;

static void job(void) {
    // The kernel discards SIGTSTP in an orphaned process group, which ours may be.
    CHECK(setpgid(0, 0) == 0);
    handle(SIGCONT, count_signal, 0);
    for (int i = 1; i <= 2; i++) {
        send_value(to_parent.write, i);
        SAY("continued after %lu laps", spin_until_counted(i));
    }
    // With no handler, a stop goes unnoticed by the call that it interrupts.
    signal(SIGCONT, SIG_DFL);
    send_value(to_parent.write, 3);
    SAY("%d", receive_value(to_child.read));
    CHECK(raise(SIGTTIN) == 0);
}

static void stop_and_continue(pid_t child, int step, int number) {
    CHECK(receive_value(to_parent.read) == step);
    usleep(1000);
    stop_child(child, number);
    CHECK(kill(child, SIGCONT) == 0 && WIFCONTINUED(wait_for(child, WCONTINUED)));
}

int main(void) {
    to_child = make_pipe();
    to_parent = make_pipe();
    pid_t child = start_child(job);
    stop_and_continue(child, 1, SIGSTOP);
    stop_and_continue(child, 2, SIGTSTP);
    stop_and_continue(child, 3, SIGTSTP);
    send_value(to_child.write, random_value());
    CHECK(wait_for(child, WUNTRACED) == W_STOPCODE(SIGTTIN) && kill(child, SIGCONT) == 0);
    expect_exit(child, 0);
}
