// POSIX timers work with every clock, signal and target, and the recorder's own timers stay out of sight.
#include "support/process.h"
#include "support/thread.h"

#include <sys/prctl.h>

enum { CHOOSE_TIMER_IDS = 77, MODE_OFF = 0, MODE_ON = 1, MODE_QUERY = 2 };

static const struct itimerspec soon = {.it_value.tv_nsec = 200000};
static atomic_int caught;
static siginfo_t details;
static pid_t catcher;

static void note(int number, siginfo_t *info, void *context) {
    (void)context;
    details = *info;
    catcher = gettid();
    caught = number;
}

static int create(clockid_t clock, struct sigevent *event) {
    int id = -1;
    CHECK(syscall(SYS_timer_create, clock, event, &id) == 0);
    return id;
}

static long expect_expiry(clockid_t clock, int number, int notify) {
    CHECK(sigaction(number, &(struct sigaction){.sa_sigaction = note, .sa_flags = SA_SIGINFO}, NULL) == 0);
    struct sigevent event = {
        .sigev_notify = notify, .sigev_signo = number, .sigev_value.sival_int = random_value()};
    event._sigev_un._tid = gettid();
    int id = create(clock, &event);
    caught = 0;
    CHECK(syscall(SYS_timer_settime, id, 0, &soon, NULL) == 0);
    long laps = spin_until(&caught, number);
    CHECK(details.si_code == SI_TIMER && details.si_timerid == id &&
          details.si_int == event.sigev_value.sival_int);
    CHECK(catcher == gettid() && syscall(SYS_timer_delete, id) == 0);
    return laps;
}

static void try_each_kind(int notify) {
    static const int numbers[] = {SIGSEGV, SIGSYS, SIGTRAP, SIGBUS, SIGCHLD, SIGPROF, 64};
    static const clockid_t clocks[] = {CLOCK_REALTIME, CLOCK_THREAD_CPUTIME_ID, CLOCK_BOOTTIME,
                                       CLOCK_PROCESS_CPUTIME_ID};
    for (size_t i = 0; i < COUNT(numbers); i++) {
        SAY("%d after %ld laps", numbers[i], expect_expiry(clocks[i % COUNT(clocks)], numbers[i], notify));
    }
}

THREAD(try_in_thread) {
    try_each_kind(SIGEV_THREAD_ID);
    return NULL;
}

static void expect_no_timers(void) {
    struct itimerspec left;
    for (int id = 0; id < 8; id++) {
        CHECK_FAILS(syscall(SYS_timer_gettime, id, &left), EINVAL);
        CHECK_FAILS(syscall(SYS_timer_settime, id, 0, &soon, NULL), EINVAL);
        CHECK_FAILS(syscall(SYS_timer_getoverrun, id), EINVAL);
        CHECK_FAILS(syscall(SYS_timer_delete, id), EINVAL);
    }
}

// Only a kernel that lets ids be chosen lets the recorder keep to its numbering.
static void expect_numbering(void) {
    if (prctl(CHOOSE_TIMER_IDS, MODE_QUERY, 0, 0, 0) < 0) {
        return;
    }
    int id = 500;
    CHECK(prctl(CHOOSE_TIMER_IDS, MODE_QUERY, 0, 0, 0) == MODE_OFF && create(CLOCK_MONOTONIC, NULL) == 0);
    CHECK_FAILS(syscall(SYS_timer_create, 99, NULL, &id), EINVAL);
    CHECK(create(CLOCK_MONOTONIC, NULL) == 1);
    CHECK_FAILS(syscall(SYS_timer_create, CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = 99}, &id),
                EINVAL);
    CHECK_FAILS(syscall(SYS_timer_create, CLOCK_MONOTONIC, NULL, NULL), EFAULT);
    CHECK(create(CLOCK_MONOTONIC, NULL) == 4);
    CHECK(prctl(CHOOSE_TIMER_IDS, MODE_ON, 0, 0, 0) == 0 &&
          prctl(CHOOSE_TIMER_IDS, MODE_QUERY, 0, 0, 0) == MODE_ON);
    CHECK(syscall(SYS_timer_create, CLOCK_MONOTONIC, NULL, &id) == 0 && id == 500);
    CHECK(prctl(CHOOSE_TIMER_IDS, MODE_OFF, 0, 0, 0) == 0 && create(CLOCK_MONOTONIC, NULL) == 501);
}

int main(void) {
    expect_no_timers();
    try_each_kind(SIGEV_SIGNAL);
    join_thread(start_thread(try_in_thread, 0));
    expect_no_timers();
    expect_exit(start_child(expect_numbering), 0);
}
