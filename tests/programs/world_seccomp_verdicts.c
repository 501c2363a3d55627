// A seccomp filter sees every call as the program made it, and each of its verdicts has the kernel's effect.
#include "support/process.h"
#include "support/signals.h"
#include "support/thread.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define UNLESS(value, skipped) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)(value), 0, skipped)
#define INSTALL(flags, ...)                                                                                  \
    ({                                                                                                       \
        struct sock_filter rules[] = {__VA_ARGS__, RETURN(SECCOMP_RET_ALLOW)};                               \
        long installed =                                                                                     \
            syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &(struct sock_fprog){COUNT(rules), rules}); \
        CHECK(installed >= 0);                                                                               \
        (int)installed;                                                                                      \
    })

static int answer(long number, uint32_t verdict, int flags) {
    return INSTALL(flags, LOAD(nr), UNLESS(number, 1), RETURN(verdict));
}

HANDLER(return_data) {
    SAVED(RAX) = info->si_errno;
}

// The recorder serves these itself, or makes other calls in their place.
static void judge_served_calls(void) {
    handle(SIGSYS, return_data, 0);
    const long numbers[] = {SYS_sigaltstack, SYS_clone, SYS_vfork, SYS_execve, SYS_exit, SYS_set_tid_address};
    for (uint32_t index = 0; index < COUNT(numbers); index++) {
        answer(numbers[index], SECCOMP_RET_ERRNO | EDOM, 0);
        CHECK_FAILS(syscall(numbers[index], 0, 0, 0), EDOM);
        answer(numbers[index], SECCOMP_RET_TRAP | 7, 0);
        answer(numbers[index], SECCOMP_RET_TRAP | index, 0);
        answer(numbers[index], SECCOMP_RET_ERRNO, 0);
        CHECK(syscall(numbers[index], 0, 0, 0) == index);
    }
    answer(SYS_getppid, SECCOMP_RET_TRACE, 0);
    CHECK_FAILS(syscall(SYS_getppid), ENOSYS);
}

long marked_getppid(void);
extern const char marked_end[];
__asm__(".text; marked_getppid: mov $110, %eax; syscall; marked_end: ret");

// With another thread about, the kernel is given a buffer of the recorder's.
static void judge_addresses(void) {
    static int value;
    start_thread(bystander, false);
    INSTALL(0, LOAD(instruction_pointer), UNLESS((uintptr_t)marked_end, 1), RETURN(SECCOMP_RET_ERRNO | EDOM));
    CHECK(marked_getppid() == -EDOM && getppid() > 0);
    INSTALL(0, LOAD(nr), UNLESS(SYS_read, 4), LOAD(args[1]), UNLESS((uintptr_t)&value, 1),
            RETURN(SECCOMP_RET_ALLOW), RETURN(SECCOMP_RET_KILL_PROCESS));
    struct pipe_ends ends = make_pipe();
    send_value(ends.write, random_value());
    CHECK(read(ends.read, &value, sizeof value) == sizeof value);
    SAY("read %d", value);
}

THREAD(be_killed) {
    answer(SYS_getppid, SECCOMP_RET_KILL_THREAD, 0);
    getppid();
    _exit(1);
}

static void kill_thread_and_then_process(void) {
    handle(SIGSYS, return_data, 0);
    join_thread(start_thread(be_killed, 0));
    SAY("outlived a thread of %d", getppid());
    answer(SYS_getppid, SECCOMP_RET_KILL_PROCESS, 0);
    getppid();
}

static atomic_int stage;

THREAD(meet_filter) {
    sleep_until(&stage, 1);
    return (void *)(long)(syscall(SYS_getppid) == -1 && errno == EDOM);
}

static void reach_other_threads(void) {
    pthread_t other = start_thread(meet_filter, 0);
    answer(SYS_getppid, SECCOMP_RET_ERRNO | EDOM, SECCOMP_FILTER_FLAG_TSYNC);
    stage = 1;
    futex(&stage, FUTEX_WAKE, 1, 0, NULL, 0);
    CHECK(join_thread(other));
}

THREAD(listen_once) {
    struct seccomp_notif request = {0};
    CHECK(ioctl((int)(long)argument, SECCOMP_IOCTL_NOTIF_RECV, &request) == 0 &&
          request.data.nr == SYS_getppid);
    struct seccomp_notif_resp response = {.id = request.id, .val = random_value()};
    CHECK(ioctl((int)(long)argument, SECCOMP_IOCTL_NOTIF_SEND, &response) == 0);
    return (void *)response.val;
}

static void ask_listener(void) {
    int listener = answer(SYS_getppid, SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER);
    pthread_t other = start_thread(listen_once, listener);
    long result = syscall(SYS_getppid);
    CHECK(join_thread(other) == result);
    SAY("told %ld", result);
}

// The new image may make none of the calls by which the recorder starts.
static void exec_confined(void) {
    const long numbers[] = {SYS_shmat, SYS_prctl, SYS_timer_create, SYS_sigaltstack, SYS_getpid, SYS_madvise};
    for (size_t index = 0; index < COUNT(numbers); index++) {
        answer(numbers[index], SECCOMP_RET_KILL_PROCESS, 0);
    }
    answer(SYS_rt_sigaction, SECCOMP_RET_ERRNO | EDOM, 0);
    exec_self("confined");
}

static void break_strict_mode(void) {
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0) == 0);
    syscall(SYS_exit_group, 0);
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) {
        CHECK(signal(SIGUSR1, SIG_IGN) == SIG_ERR && errno == EDOM);
        SAY("confined %d", random_value());
        return 0;
    }
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    void (*const scenes[])(void) = {judge_served_calls, judge_addresses, reach_other_threads, ask_listener,
                                    exec_confined};
    for (size_t index = 0; index < COUNT(scenes); index++) {
        expect_exit(start_child(scenes[index]), 0);
    }
    expect_killed(start_child(kill_thread_and_then_process), SIGSYS);
    if (prctl(PR_GET_SECCOMP) == 0) {
        expect_killed(start_child(break_strict_mode), SIGKILL);
    }
}
