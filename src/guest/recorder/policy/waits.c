#include "guest/recorder/policy/waits.h"

#include <sys/time.h>

#include "guest/recorder/async/async.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/memory/mappings.h"
#include "guest/recorder/signals/signals.h"
#include "guest/recorder/syscalls/table.h"

/* Those that a process's own threads cause: faults, and the two that the C library keeps for itself. */
#define INWARD_SIGNALS (OWNED_SIGNALS | SIGNAL_BIT(SIGABRT) | SIGNAL_BIT(32) | SIGNAL_BIT(33))

/* The unit of the second field of a timespec, and of a timeval. */
enum { IN_NANOSECONDS = 1, IN_MICROSECONDS = MICROSECOND };

static int futex_command(const struct call *call) {
    return (int)call->argument[1] & FUTEX_CMD_MASK;
}

bool waits_is_clone(const struct call *call) {
    return call->number == SYS_clone || call->number == SYS_clone3 || call->number == SYS_fork ||
           call->number == SYS_vfork;
}

bool waits_may_block(const struct call *call) {
    if (call->number == SYS_futex) {
        int command = futex_command(call);
        return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
               command == FUTEX_LOCK_PI2 || command == FUTEX_WAIT_REQUEUE_PI;
    }
    const struct syscall_row *row = syscall_row(call->number);
    return row == NULL || row->mode != QUICK || waits_is_clone(call);
}

uint64_t waits_futex(const struct call *call, uint32_t *value) {
    *value = (uint32_t)call->argument[2];
    const bool is_wait = call->number == SYS_futex &&
                         (futex_command(call) == FUTEX_WAIT || futex_command(call) == FUTEX_WAIT_BITSET);
    return is_wait ? call->argument[0] : 0;
}

static bool has_handlers(void) {
    const struct process *process = thread_current()->process;
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        if (process->actions[number].handler > HANDLER_IGNORE && !(INWARD_SIGNALS & SIGNAL_BIT(number))) {
            return true;
        }
    }
    return false;
}

bool waits_only_for_threads(const struct call *call) {
    const struct mapping *mapping = address_map_find(&mappings, call->argument[0]);
    return call->argument[3] == 0 && mapping != NULL && mapping->kind != MAPPING_OBJECT && !has_handlers() &&
           !async_is_used() && !runtime.has_tracee;
}

static uint64_t read_time(uint64_t address, uint64_t unit) {
    uint64_t fields[2];
    return address != 0 && user_read(fields, address, sizeof fields) ? fields[0] * SECOND + fields[1] * unit
                                                                     : 0;
}

static uint64_t time_until(uint64_t address, clockid_t clock) {
    uint64_t time = read_time(address, IN_NANOSECONDS);
    return time == 0 ? 0 : time - min_u64(time, sys_clock(clock));
}

static uint64_t futex_time_out(const struct call *call) {
    switch (futex_command(call)) {
    case FUTEX_WAIT:
        return read_time(call->argument[3], IN_NANOSECONDS);
    case FUTEX_WAIT_BITSET:
        return time_until(call->argument[3],
                          call->argument[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC);
    default:
        return 0;
    }
}

static uint64_t from_milliseconds(uint64_t argument) {
    return (int)argument < 0 ? 0 : (uint32_t)argument * MILLISECOND;
}

/* Waiting for no descriptors is a way to sleep. */
static uint64_t limit_unless_sleep(uint64_t duration, uint64_t descriptors) {
    return (uint32_t)descriptors == 0 || duration <= LONGEST_PROVOKED_TIME_OUT ? duration : 0;
}

uint64_t waits_duration(const struct call *call) {
    const uint64_t *argument = call->argument;
    switch (call->number) {
    case SYS_nanosleep:
        return read_time(argument[0], IN_NANOSECONDS);
    case SYS_clock_nanosleep:
        return argument[1] & TIMER_ABSTIME ? time_until(argument[2], (clockid_t)argument[0])
                                           : read_time(argument[2], IN_NANOSECONDS);
    case SYS_poll:
        return limit_unless_sleep(from_milliseconds(argument[2]), argument[1]);
    case SYS_ppoll:
        return limit_unless_sleep(read_time(argument[2], IN_NANOSECONDS), argument[1]);
    case SYS_select:
        return limit_unless_sleep(read_time(argument[4], IN_MICROSECONDS), argument[0]);
    case SYS_pselect6:
        return limit_unless_sleep(read_time(argument[4], IN_NANOSECONDS), argument[0]);
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return limit_unless_sleep(from_milliseconds(argument[3]), 1);
    case SYS_futex:
        return limit_unless_sleep(futex_time_out(call), 1);
    default:
        return 0;
    }
}

bool waits_sets_timer(const struct call *call, uint64_t *delay) {
    const uint64_t *argument = call->argument;
    uint64_t setting = call->number == SYS_setitimer ? argument[1] : argument[2];
    uint64_t unit = call->number == SYS_setitimer ? IN_MICROSECONDS : IN_NANOSECONDS;
    if (call->number != SYS_timer_settime &&
        (call->number != SYS_setitimer || (int)argument[0] != ITIMER_REAL)) {
        return false;
    }
    /* The interval comes first, and is the better guide if the first expiry is given as a date. */
    uint64_t interval = read_time(setting, unit);
    uint64_t first = read_time(setting + sizeof(struct timespec), unit);
    *delay = first == 0 || interval == 0 ? first : interval;
    return true;
}
