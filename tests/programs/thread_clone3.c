// A bare clone3 starts a thread on the stack and with the thread pointer that it is given.
#include "support/mapping.h"
#include "support/thread.h"

#include <linux/sched.h>

enum { STACK_SIZE = 64 * 1024 };

static struct {
    long thread_word;
    uintptr_t stack_pointer;
} seen;

// The new thread has no C library state, so all of it is in assembly.
static long start(struct clone_args *arguments) {
    long result = SYS_clone3;
    __asm__ volatile("syscall\n"
                     "test %%rax, %%rax\n"
                     "jnz 1f\n"
                     "mov %%fs:0, %%rax\n"
                     "mov %%rax, (%[seen])\n"
                     "mov %%rsp, 8(%[seen])\n"
                     "xor %%edi, %%edi\n"
                     "mov %[exit], %%eax\n"
                     "syscall\n"
                     "1:"
                     : "+a"(result)
                     : "D"(arguments), "S"(sizeof *arguments), [seen] "b"(&seen), [exit] "i"(SYS_exit)
                     : "rcx", "r11", "memory");
    return result;
}

#define CHECK_REFUSED(error, size, ...)                                                                      \
    CHECK_FAILS(syscall(SYS_clone3, (struct clone_args[2]){__VA_ARGS__}, size), error)

static void pass_bad_arguments(void) {
    const size_t size = sizeof(struct clone_args);
    const uintptr_t id = (uintptr_t)&seen;
    CHECK_REFUSED(E2BIG, 2 * size, {0}, {.cgroup = 1});
    CHECK_REFUSED(EINVAL, size, {.flags = CLONE_VM | CLONE_SIGHAND | CLONE_CLEAR_SIGHAND});
    CHECK_REFUSED(EINVAL, size, {.flags = CLONE_PIDFD | CLONE_PARENT_SETTID, .pidfd = id, .parent_tid = id});
    CHECK_REFUSED(EINVAL, size, {.stack = -2UL * PAGE, .stack_size = PAGE});
    CHECK_REFUSED(EINVAL, CLONE_ARGS_SIZE_VER0, {.flags = CLONE_INTO_CGROUP});
}

int main(void) {
    static atomic_int alive = 1;
    static long thread_word;
    thread_word = random_value();
    struct clone_args arguments = {
        .flags = CLONE_AS_THREAD | CLONE_SETTLS | CLONE_CHILD_CLEARTID,
        .child_tid = (uintptr_t)&alive,
        .stack = (uintptr_t)map_private(STACK_SIZE),
        .stack_size = STACK_SIZE,
        .tls = (uintptr_t)&thread_word,
    };
    long tid = start(&arguments);
    skip_unless(tid != -ENOSYS, "clone3");
    CHECK(tid > 0);
    sleep_until(&alive, 0);
    CHECK(seen.thread_word == thread_word && seen.stack_pointer == arguments.stack + STACK_SIZE);
    SAY("thread %ld saw %ld", tid, seen.thread_word);

    arguments.exit_signal = SIGCHLD;
    CHECK(start(&arguments) == -EINVAL);
    CHECK(start(NULL) == -EFAULT);
    pass_bad_arguments();
}
