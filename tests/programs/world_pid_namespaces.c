// Two pid namespaces at once, with one more nested in each, have the same ids for threads that share memory.
#include "support/mapping.h"
#include "support/namespaces.h"

#include <pthread.h>
#include <spawn.h>
#include <sys/uio.h>

#define LAPS 300

static _Atomic uint64_t *mix;
static char vfork_stack[64 * 1024];

static void *stir(void *unused) {
    for (int lap = 0; lap < LAPS; lap++) {
        *mix = *mix * 31 + (uint64_t)random_value() + (uint64_t)syscall(SYS_gettid);
    }
    return unused;
}

static void stir_in_threads(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, stir, NULL) == 0);
    stir(NULL);
    CHECK(pthread_join(thread, NULL) == 0);
}

static void write_to_child(void) {
    static int value;
    struct pipe_ends go = make_pipe();
    pid_t child = fork_checked();
    if (child == 0) {
        CHECK(receive_value(go.read) == value);
        SAY("was given %d", value);
        _exit(0);
    }
    value = random_value();
    const struct iovec part = {&value, sizeof value};
    CHECK(process_vm_writev(child, &part, 1, &part, 1, 0) == sizeof value);
    send_value(go.write, value);
    expect_exit(child, 0);
}

static int run_again(void *argument) {
    exec_self(argument);
}

// As Go does: the older call, with a pidfd, sharing memory until the exec.
static void spawn_with_pidfd(int namespaces) {
    int pidfd = -1;
    pid_t child = clone(run_again, vfork_stack + sizeof vfork_stack,
                        namespaces | CLONE_VM | CLONE_VFORK | CLONE_PIDFD | SIGCHLD, "speak", &pidfd);
    CHECK(child > 1 && close(pidfd) == 0);
    expect_exit(child, 0);
}

static void act_as_init(void) {
    CHECK(getpid() == 1);
    pid_t inner = start_child_in(CLONE_NEWPID, stir_in_threads);
    stir_in_threads();
    expect_exit(inner, 0);
    write_to_child();
    spawn_with_pidfd(0);
    spawn_with_pidfd(CLONE_NEWPID);
}

static void crash(void) {
    __builtin_trap();
}

static void leave_a_child(void) {
    struct pipe_ends ready = make_pipe();
    if (fork_checked() == 0) {
        send_value(ready.write, 1);
        for (;;) {
            pause();
        }
    }
    receive_value(ready.read);
}

int main(int count, char **words) {
    if (count > 1) {
        SAY("%s %d as %d", words[1], random_value(), getpid());
        return 0;
    }
    become_root_inside();
    mix = map_shared(PAGE);
    pid_t first = start_child_in(CLONE_NEWPID, act_as_init);
    pid_t second = start_child_in(CLONE_NEWPID, act_as_init);
    expect_exit(first, 0);
    expect_exit(second, 0);
    SAY("%lx", *mix);
    expect_killed(start_child_in(CLONE_NEWPID, crash), SIGILL);
    expect_exit(start_child_in(CLONE_NEWPID, leave_a_child), 0);
}
