// A tracer follows its child through fork, vfork, a new thread, exec and exit.
#include "support/thread.h"
#include "support/tracing.h"

#define ALL_EVENTS                                                                                           \
    (PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEVFORKDONE | PTRACE_O_TRACECLONE |              \
     PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD)

static void speak(void) {
    SAY("%d", random_value());
}

THREAD(speak_in_thread) {
    speak();
    return NULL;
}

static void exec_again(void) {
    exec_self("speak");
}

static void make_children(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
    expect_exit(start_child(speak), 0);
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        exec_again(); // NOLINT(clang-analyzer-unix.Vfork)
    }
    expect_exit(child, 0);
    join_thread(start_thread(speak_in_thread, 0));
    _exit(7);
}

static pid_t expect_child(pid_t parent, int event) {
    RUN_TO_STOP(PTRACE_CONT, parent, EVENT_STOP(event));
    pid_t child = (pid_t)event_message_of(parent);
    EXPECT_STOP(child, SIGSTOP);
    CHECK(registers_of(child).rax == 0);
    return child;
}

static void run_to_end(pid_t tid, int code) {
    RUN_TO_STOP(PTRACE_CONT, tid, EVENT_STOP(PTRACE_EVENT_EXIT));
    CHECK(event_message_of(tid) == code << 8 && registers_of(tid).rdi == (unsigned long)code);
    TRACE(PTRACE_CONT, tid, 0, 0);
    CHECK(wait_for(tid, __WALL) == code << 8);
}

static void follow_all(void) {
    pid_t parent = start_tracee(make_children, ALL_EVENTS);
    run_to_end(expect_child(parent, PTRACE_EVENT_FORK), 0);
    pid_t child = expect_child(parent, PTRACE_EVENT_VFORK);
    RUN_TO_STOP(PTRACE_CONT, child, EVENT_STOP(PTRACE_EVENT_EXEC));
    CHECK(event_message_of(child) == child);
    RUN_TO_STOP(PTRACE_SYSCALL, child, SYSCALL_STOP);
    CHECK(registers_of(child).orig_rax == SYS_execve && registers_of(child).rax == 0);
    RUN_TO_STOP(PTRACE_CONT, parent, EVENT_STOP(PTRACE_EVENT_VFORK_DONE));
    run_to_end(child, 0);
    run_to_end(expect_child(parent, PTRACE_EVENT_CLONE), 0);
    run_to_end(parent, 7);
    CHECK_FAILS(waitpid(-1, NULL, __WALL), ECHILD);
}

static void follow_none(void) {
    pid_t child = start_tracee(make_children, 0);
    TRACE(PTRACE_CONT, child, 0, 0);
    expect_exit(child, 7);
    child = start_tracee(exec_again, 0);
    RUN_TO_STOP(PTRACE_CONT, child, SIGTRAP);
    RUN_TO_STOP(PTRACE_SINGLESTEP, child, SIGTRAP);
    finish_tracee(child);
}

THREAD(exec_in_thread) {
    exec_again();
    return NULL;
}

static void exec_from_thread(void) {
    join_thread(start_thread(exec_in_thread, 0));
}

static void follow_thread_into_exec(void) {
    pid_t child = start_tracee(exec_from_thread, PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC);
    pid_t thread = expect_child(child, PTRACE_EVENT_CLONE);
    TRACE(PTRACE_CONT, thread, 0, 0);
    EXPECT_STOP(child, EVENT_STOP(PTRACE_EVENT_EXEC));
    CHECK(event_message_of(child) == thread);
    finish_tracee(child);
}

int main(int count, char **arguments) {
    (void)arguments;
    if (count > 1) {
        speak();
        return 0;
    }
    follow_all();
    follow_none();
    follow_thread_into_exec();
}
