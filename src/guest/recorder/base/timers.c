#include "guest/recorder/base/timers.h"

#include "core/channel/adoption.h"
#include "guest/recorder/base/threads.h"

#define NO_TIMER (-1)
/* Far above the program's. Each thread has two. */
#define FIRST_CHOSEN_ID 0x7f000000U

THREAD_PART_STORAGE(timers_of);

static bool chooses_ids;

static int32_t create(clockid_t clock) {
    struct thread *thread = thread_current();
    /* SIGSEGV is never really blocked, and unlike a trapped syscall a fault that it displaces comes again. */
    struct sigevent event = {.sigev_value.sival_ptr = as_pointer(TICK_VALUE),
                             .sigev_signo = SIGSEGV,
                             .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = (pid_t)thread->tid;
    int32_t timer = (int32_t)(FIRST_CHOSEN_ID + 2 * thread->tid + (clock == CLOCK_MONOTONIC));
    return sys(SYS_timer_create, clock, &event, &timer) == 0 ? timer : NO_TIMER;
}

static void set(int32_t timer, uint64_t delay, uint64_t interval) {
    struct itimerspec setting = {sys_timespec(interval), sys_timespec(delay)};
    sys(SYS_timer_settime, timer, 0, &setting);
}

void timers_start(void) {
    struct thread *thread = thread_current();
    chooses_ids = !runtime_has_option(OPTION_ATTACHED) && sys(SYS_prctl, PRCTL_CHOOSE_TIMER_IDS, true) == 0;
    timers_of(thread)->alarm_timer = NO_TIMER;
    timers_of(thread)->is_alarm_set = false;
    timers_of(thread)->tick_timer = create(CLOCK_THREAD_CPUTIME_ID);
    set(timers_of(thread)->tick_timer, TICK_INTERVAL, TICK_INTERVAL);
}

void timers_stop(void) {
    struct thread *thread = thread_current();
    sys(SYS_timer_delete, timers_of(thread)->tick_timer);
    sys(SYS_timer_delete, timers_of(thread)->alarm_timer);
}

void timers_set_alarm(uint64_t delay) {
    struct thread *thread = thread_current();
    if (timers_of(thread)->alarm_timer == NO_TIMER) {
        timers_of(thread)->alarm_timer = create(CLOCK_MONOTONIC);
    }
    timers_of(thread)->is_alarm_set = true;
    set(timers_of(thread)->alarm_timer, delay, 0);
}

void timers_cancel_alarm(void) {
    struct thread *thread = thread_current();
    if (timers_of(thread)->is_alarm_set) {
        timers_of(thread)->is_alarm_set = false;
        set(timers_of(thread)->alarm_timer, 0, 0);
    }
}

bool timers_choose_ids(void) {
    return chooses_ids;
}

bool timers_include(int32_t id) {
    if (chooses_ids && (uint32_t)id < FIRST_CHOSEN_ID) {
        return false;
    }
    FOR_EACH_THREAD(thread) {
        if (thread->process == thread_current()->process && thread->has_started &&
            (timers_of(thread)->tick_timer == id || timers_of(thread)->alarm_timer == id)) {
            return true;
        }
    }
    return false;
}

void timers_nudge(struct thread *thread) {
    siginfo_t info = {.si_signo = SIGSEGV, .si_code = SI_TIMER};
    info.si_ptr = as_pointer(TICK_VALUE);
    sys(SYS_rt_tgsigqueueinfo, thread->process->pid, thread->tid, SIGSEGV, &info);
}

void timers_count_work(const siginfo_t *info) {
    if (info->si_timerid == timers_of(thread_current())->tick_timer) {
        const uint64_t work = (1 + (uint64_t)(uint32_t)info->si_overrun) * TICK_INTERVAL;
        runtime.work += work;
        ARENA->work += work;
    }
}

bool timers_sent(const siginfo_t *info) {
    return info->si_signo == SIGSEGV && info->si_code == SI_TIMER && as_address(info->si_ptr) == TICK_VALUE;
}
