// Usage: service [calm|io_uring|forbid-timers|harmless-filter]
//
// Stands for a running service, with a thread in each kind of wait and two that never rest. Each word on its
// stdin is a request, which it answers with a line once it has found everything about itself as it left it.
// `fork` starts a child that stays, `exec` runs one, `flood` reads 20 MB, `limit` limits its address space,
// and `crash` crashes.
#include "support/check.h"

#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/rseq.h>
#include <sys/wait.h>

#define STACK_BYTES 65536

static _Atomic unsigned long laps;
static _Atomic int handled;
static _Atomic int started;
static sem_t asked;
static sem_t answered;

static void on_signal(int number) {
    handled += number == SIGUSR1;
}

// No signal is ever sent to these threads, so none of their calls may end.
static void *wait_for_ever(void *kind) {
    struct pipe_ends ends = make_pipe();
    struct epoll_event event;
    sigset_t mask;
    sigfillset(&mask);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    started++;
    switch ((long)kind) {
    case 0:
        CHECK(read(ends.read, &event, 1) > 1);
        break;
    case 1:
        CHECK(epoll_wait(epoll_create1(0), &event, 1, -1) > 1);
        break;
    case 2:
        CHECK(poll(&(struct pollfd){ends.read, POLLIN, 0}, 1, 10000000) > 1);
        break;
    case 3:
        CHECK(nanosleep(&(struct timespec){100000, 0}, NULL) > 1);
        break;
    case 4:
        CHECK(sigsuspend(&mask) > 1);
        break;
    default:
        CHECK(pause() > 1);
    }
    return NULL;
}

static void *read_clock(void *unused) {
    started++;
    for (struct timespec last = {0}, now;; last = now, laps++) {
        clock_gettime(CLOCK_MONOTONIC, &now);
        CHECK(now.tv_sec > last.tv_sec || (now.tv_sec == last.tv_sec && now.tv_nsec >= last.tv_nsec));
        if (laps % 64 == 0) {
            usleep(200);
        }
    }
    return unused;
}

// Its vector registers are always live.
static void *compute(void *unused) {
    started++;
    for (double count = 0, doubled = 0;;) {
        count++;
        doubled += 2;
        CHECK(2 * count == doubled);
        __asm__ volatile("" : "+x"(count), "+x"(doubled));
    }
    return unused;
}

// It has its own affinity, mask and alternate stack, and a signal pending.
static void *keep_own_state(void *unused) {
    static char stack[STACK_BYTES];
    cpu_set_t cores;
    CHECK(sched_getaffinity(0, sizeof cores, &cores) == 0);
    for (int core = 0; CPU_COUNT(&cores) > 1; core++) {
        CPU_CLR(core, &cores);
    }
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGBUS);
    sigaddset(&mask, SIGUSR2);
    CHECK(sched_setaffinity(0, sizeof cores, &cores) == 0 && pthread_sigmask(SIG_SETMASK, &mask, NULL) == 0);
    CHECK(sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL) == 0 && raise(SIGBUS) == 0 &&
          raise(SIGUSR2) == 0);
    for (started++;; sem_post(&answered)) {
        CHECK(sem_wait(&asked) == 0);
        cpu_set_t found_cores;
        sigset_t found;
        stack_t found_stack;
        CHECK(sched_getaffinity(0, sizeof cores, &found_cores) == 0 && CPU_EQUAL(&cores, &found_cores));
        CHECK(sigaltstack(NULL, &found_stack) == 0 && found_stack.ss_sp == stack);
        CHECK(pthread_sigmask(SIG_SETMASK, NULL, &found) == 0 && sigismember(&found, SIGBUS) &&
              !sigismember(&found, SIGUSR1));
        CHECK(sigpending(&found) == 0 && sigismember(&found, SIGBUS) && sigismember(&found, SIGUSR2));
    }
    return unused;
}

static void *end_at_once(void *result) {
    return result;
}

static pthread_t start(void *(*body)(void *), long argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, (void *)argument) == 0);
    return thread;
}

static void add_filter(int forbidden) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, forbidden, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(filter), filter}) == 0);
}

static void set_up(const char *trait) {
    if (strcmp(trait, "io_uring") == 0) {
        skip_unless(syscall(SYS_io_uring_setup, 4, &(struct io_uring_params){0}) >= 0, "io_uring");
    } else if (strcmp(trait, "forbid-timers") == 0) {
        add_filter(SYS_timer_create);
    } else if (strcmp(trait, "harmless-filter") == 0) {
        add_filter(SYS_reboot);
    }
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    signal(SIGUSR1, on_signal);
    // Code that it could generate makes cpuid fault, or holds it to one core.
    CHECK(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    long count = 0;
    for (; count < 6; count++) {
        start(wait_for_ever, count);
    }
    start(keep_own_state, 0);
    count++;
    if (strcmp(trait, "calm") != 0) {
        start(read_clock, 0);
        start(compute, 0);
        count += 2;
    }
    while (started < count) {
        usleep(1000);
    }
}

static void serve(const char *request) {
    pid_t child = strcmp(request, "fork") == 0 || strcmp(request, "exec") == 0 ? fork() : -1;
    if (child == 0 && *request == 'e') {
        execlp("date", "date", "+child %N", NULL);
    }
    for (pid_t parent = getppid(); child == 0; usleep(10000)) {
        if (getppid() != parent) {
            _exit(0);
        }
    }
    for (int lap = 0; lap < 1000 && strcmp(request, "flood") == 0; lap++) {
        static char noise[20000];
        fill_random(noise, sizeof noise);
        usleep(100);
    }
    if (strcmp(request, "limit") == 0) {
        CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){400UL << 30, 500UL << 30}) == 0);
    }
    if (strcmp(request, "crash") == 0) {
        *(volatile long *)(laps & 0) = 1; // NOLINT(clang-analyzer-core.NullDereference)
    }
    CHECK(*request != 'e' || waitpid(child, NULL, 0) == child);
    int before = handled;
    CHECK(raise(SIGUSR1) == 0 && handled == before + 1);
    CHECK(pthread_join(start(end_at_once, 0), NULL) == 0);
    CHECK(sem_post(&asked) == 0 && sem_wait(&answered) == 0);
    const struct rseq *area = (const void *)((const char *)__builtin_thread_pointer() + __rseq_offset);
    // The first call of cbrt goes through the lazy binder.
    SAY("%s: laps %lu %f, rseq %s, child %d", request, laps, *request == 'b' ? cbrt((double)laps) : 0,
        __rseq_size == 0         ? "none"
        : (int)area->cpu_id >= 0 ? "on"
                                 : "off",
        child);
}

int main(int count, char **words) {
    set_up(count > 1 ? words[1] : "");
    for (char request[32]; scanf("%31s", request) == 1;) {
        serve(request);
    }
    CHECK(feof(stdin));
}
