// The ways to die of a signal, each as the parent sees it.
#include "support/mapping.h"
#include "support/process.h"
#include "support/signals.h"

static struct pipe_ends ready;

static void spin(void) {
    send_value(ready.write, 1);
    spin_until_counted(1);
}
static void sleep_forever(void) {
    send_value(ready.write, 1);
    pause();
}

static void fault(void) {
    *(volatile char *)map_checked(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static void fault_while_blocked(void) {
    handle(SIGSEGV, count_signal, 0);
    block(SIGSEGV);
    fault();
}
static void fault_while_ignored(void) {
    signal(SIGSEGV, SIG_IGN);
    fault();
}
static void fault_after_one_shot(void) {
    handle(SIGSEGV, count_signal, (int)SA_RESETHAND);
    fault();
}

static void break_pipe(void) {
    struct pipe_ends broken = make_pipe();
    close(broken.read);
    send_value(broken.write, 1);
}

static void kill_when_ready(void (*body)(void), int number) {
    pid_t child = start_child(body);
    receive_value(ready.read);
    usleep(500);
    kill_child(child, number);
    SAY("%d died of signal %d", child, number);
}

int main(void) {
    ready = make_pipe();
    const int numbers[] = {SIGTERM, SIGQUIT, SIGKILL, SIGSYS, SIGSEGV, SIGRTMAX};
    for (size_t i = 0; i < COUNT(numbers); i++) {
        kill_when_ready(spin, numbers[i]);
        kill_when_ready(sleep_forever, numbers[i]);
    }
    expect_killed(start_child(fault), SIGSEGV);
    expect_killed(start_child(fault_while_blocked), SIGSEGV);
    expect_killed(start_child(fault_while_ignored), SIGSEGV);
    expect_killed(start_child(fault_after_one_shot), SIGSEGV);
    expect_killed(start_child(break_pipe), SIGPIPE);
    expect_killed(start_child(abort), SIGABRT);
}
