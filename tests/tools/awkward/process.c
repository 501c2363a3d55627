// Calls about the process, time and System V IPC.
#include "awkward.h"

#include <linux/capability.h>
#include <signal.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/time.h>
#include <sys/wait.h>

// In a list of arguments, room for so many bytes.
#define ROOM_BASE (1L << 40)
#define ROOM(bytes) (ROOM_BASE + (bytes))

// clang-format off
#define STEADY(name, ...) {#name, SYS_##name, false, {__VA_ARGS__}}
#define VARYING(name, ...) {#name, SYS_##name, true, {__VA_ARGS__}}
// clang-format on

static const struct {
    const char *name;
    long number;
    bool varies;
    long arguments[6];
} simple_calls[] = {
    STEADY(uname, ROOM(390)),
    STEADY(getresuid, ROOM(4), ROOM(4), ROOM(4)),
    STEADY(getresgid, ROOM(4), ROOM(4), ROOM(4)),
    STEADY(getgroups, 64, ROOM(256)),
    STEADY(getrlimit, RLIMIT_NOFILE, ROOM(16)),
    STEADY(prlimit64, 0, RLIMIT_AS, 0, ROOM(16)),
    STEADY(getitimer, ITIMER_VIRTUAL, ROOM(32)),
    STEADY(clock_getres, CLOCK_MONOTONIC, ROOM(16)),
    STEADY(sched_getparam, 0, ROOM(4)),
    STEADY(sched_getaffinity, 0, 128, ROOM(128)),
    STEADY(sched_getattr, 0, ROOM(56), 48),
    STEADY(sched_getattr, 0, ROOM(200), 200),
    STEADY(get_mempolicy, ROOM(4), ROOM(128), 1024),
    STEADY(rt_sigaction, SIGUSR1, 0, ROOM(32), 8),
    STEADY(rt_sigprocmask, SIG_BLOCK, 0, ROOM(8), 8),
    STEADY(rt_sigpending, ROOM(8), 8),
    STEADY(sigaltstack, 0, ROOM(24)),
    STEADY(prctl, PR_GET_NAME, ROOM(16)),
    STEADY(prctl, PR_GET_PDEATHSIG, ROOM(4)),
    STEADY(prctl, PR_GET_CHILD_SUBREAPER, ROOM(4)),
    STEADY(prctl, PR_GET_TSC, ROOM(4)),
    STEADY(prctl, PR_SET_MM, PR_SET_MM_MAP_SIZE, ROOM(4)),
    STEADY(wait4, -1, ROOM(4), WNOHANG, ROOM(144)),
    STEADY(waitid, P_ALL, 0, ROOM(128), WEXITED | WNOHANG, ROOM(144)),
    VARYING(prctl, 0x41555856, ROOM(100), 100), // PR_GET_AUXV
    VARYING(prctl, PR_GET_TID_ADDRESS, ROOM(8)),
    VARYING(get_robust_list, 0, ROOM(8), ROOM(8)),
    VARYING(getrusage, RUSAGE_SELF, ROOM(144)),
    VARYING(sysinfo, ROOM(112)),
    VARYING(getcpu, ROOM(4), ROOM(4)),
    VARYING(getrandom, ROOM(200), 200),
    VARYING(gettimeofday, ROOM(16), ROOM(8)),
    VARYING(clock_gettime, CLOCK_REALTIME, ROOM(16)),
    VARYING(sched_rr_get_interval, 0, ROOM(16)),
};

static void make_simple_call(void) {
    size_t index = choose(COUNT(simple_calls));
    long arguments[6];
    for (size_t i = 0; i < COUNT(arguments); i++) {
        long given = simple_calls[index].arguments[i];
        arguments[i] = given > ROOM_BASE ? (long)place((size_t)(given - ROOM_BASE)) : given;
    }
    if (simple_calls[index].varies) {
        expect_variation();
    }
    attempt(simple_calls[index].name, simple_calls[index].number, arguments);
}

static void make_pair(void) {
    int lowest = dup(STDIN_FILENO);
    close(lowest);
    ATTEMPT(pipe2, (long)place(sizeof(int[2])), choose_flags(O_CLOEXEC | O_DIRECT | O_APPEND));
    observe("open", fcntl(lowest, F_GETFD));
    closefrom(lowest);
}

static void read_capabilities(void) {
    uint32_t version = (uint32_t)CHOOSE_FROM(0, _LINUX_CAPABILITY_VERSION_1, _LINUX_CAPABILITY_VERSION_3);
    long header = (long)PLACE_VALUE(struct __user_cap_header_struct, version, 0);
    ATTEMPT(capget, header, (long)place(sizeof(struct __user_cap_data_struct[2])));
}

static void sleep_briefly(void) {
    long duration = (long)&(struct timespec){0, CHOOSE_FROM(0, 1, -1)};
    ATTEMPT(nanosleep, duration, (long)place(sizeof(struct timespec)));
}

// Ids differ between runs, so these calls are observed without their arguments.
static long outcome_of(long result) {
    return result == -1 ? -errno : result;
}

static void receive_from_queue(void) {
    int queue = msgget(IPC_PRIVATE, 0600);
    CHECK(queue >= 0 && msgsnd(queue, payload, choose_length(), 0) == 0);
    size_t size = choose_length();
    void *buffer = place(sizeof(long) + size);
    observe("msgrcv",
            outcome_of(syscall(SYS_msgrcv, queue, buffer, size, 0, IPC_NOWAIT | choose_flags(MSG_NOERROR))));
    struct msqid_ds status;
    CHECK(msgctl(queue, IPC_STAT, &status) == 0 && msgctl(queue, IPC_RMID, NULL) == 0);
    observe("left", (long)status.msg_qnum);
}

static void read_semaphores(void) {
    size_t count = 1 + choose(100);
    int set = semget(IPC_PRIVATE, (int)count, 0600);
    CHECK(set >= 0);
    observe("semctl", outcome_of(syscall(SYS_semctl, set, 0, GETALL, place(count * sizeof(short)))));
    CHECK(semctl(set, 0, IPC_RMID) == 0);
}

static void reap_child(void) {
    siginfo_t info;
    pid_t child = (pid_t)syscall(SYS_fork);
    if (child == 0) {
        _exit(3);
    }
    CHECK(waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT) == 0);
    long result = syscall(SYS_wait4, child, place(sizeof(int)), 0, NULL);
    observe("wait4", result == child ? 1 : outcome_of(result));
    observe("unreaped", waitpid(child, NULL, 0) == child);
}

awkward_case *const process_cases[] = {make_simple_call,
                                       make_simple_call,
                                       make_simple_call,
                                       make_simple_call,
                                       make_simple_call,
                                       make_simple_call,
                                       make_pair,
                                       read_capabilities,
                                       sleep_briefly,
                                       receive_from_queue,
                                       read_semaphores,
                                       reap_child,
                                       NULL};
