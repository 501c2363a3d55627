// Tracers attach to processes that are running, asleep or stopped, and leave them by detaching or by ending.
#include "support/mapping.h"
#include "support/thread.h"
#include "support/tracing.h"

static atomic_int may_finish;
static struct pipe_ends to_child;
static struct pipe_ends to_parent;
static pid_t target;

static void spin(void) {
    SAY("%ld laps", spin_until(&may_finish, 1));
}

static void await_value(void) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    send_value(to_parent.write, 0);
    SAY("%d", receive_value(to_child.read));
}

static pid_t start_sleeper(void) {
    pid_t child = start_child(await_value);
    receive_value(to_parent.read);
    return child;
}

static void finish_sleeper(pid_t child) {
    send_value(to_child.write, random_value());
    expect_exit(child, 0);
}

static void attach_to_spinner(void) {
    pid_t child = start_child(spin);
    for (int i = 0; i < 3; i++) {
        CHECK_FAILS(ptrace(PTRACE_CONT, child, 0, 0), ESRCH);
        TRACE(PTRACE_ATTACH, child, 0, 0);
        CHECK_FAILS(ptrace(PTRACE_ATTACH, child, 0, 0), EPERM);
        EXPECT_STOP(child, SIGSTOP);
        CHECK_FAILS(ptrace(PTRACE_INTERRUPT, child, 0, 0), EIO);
        TRACE(PTRACE_POKEDATA, child, &may_finish, (long)(i == 2));
        TRACE(PTRACE_DETACH, child, 0, 0);
        usleep(500);
    }
    expect_exit(child, 0);
    CHECK_FAILS(ptrace(PTRACE_ATTACH, getpid(), 0, 0), EPERM);
}

static void seize_and_listen(void) {
    const int job_stop = PTRACE_EVENT_STOP << 8;
    pid_t child = start_sleeper();
    TRACE(PTRACE_SEIZE, child, 0, 0);
    CHECK_FAILS(ptrace(PTRACE_CONT, child, 0, 0), ESRCH);
    RUN_TO_STOP(PTRACE_INTERRUPT, child, job_stop | SIGTRAP);
    CHECK(kill(child, SIGSTOP) == 0);
    RUN_TO_STOP(PTRACE_CONT, child, SIGSTOP);
    TRACE(PTRACE_CONT, child, 0, SIGSTOP);
    EXPECT_STOP(child, job_stop | SIGSTOP);
    TRACE(PTRACE_LISTEN, child, 0, 0);
    CHECK_FAILS(ptrace(PTRACE_CONT, child, 0, 0), ESRCH);
    CHECK(waitpid(child, NULL, WNOHANG | WUNTRACED) == 0);
    RUN_TO_STOP(PTRACE_INTERRUPT, child, job_stop | SIGSTOP);
    TRACE(PTRACE_LISTEN, child, 0, 0);
    CHECK(kill(child, SIGCONT) == 0);
    EXPECT_STOP(child, job_stop | SIGTRAP);
    RUN_TO_STOP(PTRACE_CONT, child, SIGCONT);
    TRACE(PTRACE_CONT, child, 0, SIGCONT);
    finish_sleeper(child);
}

static void leave_stopped(void) {
    siginfo_t info;
    pid_t child = start_sleeper();
    TRACE(PTRACE_ATTACH, child, 0, 0);
    EXPECT_STOP(child, SIGSTOP);
    TRACE(PTRACE_CONT, child, 0, SIGSTOP);
    EXPECT_STOP(child, SIGSTOP);
    CHECK_FAILS(ptrace(PTRACE_GETSIGINFO, child, 0, &info), EINVAL);
    TRACE(PTRACE_DETACH, child, 0, 0);
    await_state(child, 'T');
    CHECK(kill(child, SIGCONT) == 0);
    finish_sleeper(child);
}

static void stop_target(void) {
    TRACE(PTRACE_ATTACH, target, 0, 0);
    EXPECT_STOP(target, SIGSTOP);
}

THREAD(stop_target_in_thread) {
    stop_target();
    return NULL;
}

static void doom_target(void) {
    TRACE(PTRACE_SEIZE, target, 0, PTRACE_O_EXITKILL);
}

static void see_target_end(void) {
    stop_target();
    send_value(to_child.write, random_value());
    finish_tracee(target);
    CHECK_FAILS(wait(NULL), ECHILD);
}

static void end_as_tracer(void) {
    target = start_sleeper();
    expect_exit(start_child(stop_target), 0);
    finish_sleeper(target);
    target = start_sleeper();
    join_thread(start_thread(stop_target_in_thread, 0));
    finish_sleeper(target);
    target = start_sleeper();
    expect_exit(start_child(doom_target), 0);
    expect_killed(target, SIGKILL);
    target = start_sleeper();
    expect_exit(start_child(see_target_end), 0);
    expect_exit(target, 0);
}

static void attach_as_nobody(void) {
    CHECK(setresgid(65534, 65534, 65534) == 0 && setresuid(65534, 65534, 65534) == 0);
    CHECK_FAILS(ptrace(PTRACE_ATTACH, target, 0, 0), EPERM);
    CHECK_FAILS(ptrace(PTRACE_SEIZE, target, 0, 0), EPERM);
}

// A crash reporter: the handler makes a process that looks at the one that crashed.
static void report_crash(int number) {
    (void)number;
    pid_t crashed = getpid();
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pid_t reporter = fork_checked();
    if (reporter == 0) {
        target = crashed;
        stop_target();
        CHECK((uintptr_t)&crashed - registers_of(crashed).rsp < PAGE);
        SAY("%ld", ptrace(PTRACE_PEEKDATA, crashed, &to_child, 0));
        TRACE(PTRACE_DETACH, crashed, 0, 0);
        _exit(0);
    }
    expect_exit(reporter, 0);
    _exit(9);
}

static void crash(void) {
    CHECK(sigaction(SIGILL, &(struct sigaction){.sa_handler = report_crash}, NULL) == 0);
    __builtin_trap();
}

int main(void) {
    to_child = make_pipe();
    to_parent = make_pipe();
    attach_to_spinner();
    seize_and_listen();
    leave_stopped();
    end_as_tracer();
    expect_exit(start_child(crash), 9);
    if (geteuid() == 0) {
        target = getpid();
        expect_exit(start_child(attach_as_nobody), 0);
    }
}
