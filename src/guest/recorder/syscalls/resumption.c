#include "guest/recorder/syscalls/resumption.h"

#include "guest/recorder/base/user_memory.h"

/* How far the arena's clock may be behind. A sleep must not end early. */
#define CLOCK_SLACK (20 * MILLISECOND)

struct resumption {
    bool is_possible;
    bool is_under_way;
    uint64_t number;
    uint64_t start;
    struct timespec time_left;
};

THREAD_PART(struct resumption, resumption_of);
THREAD_PART_STORAGE(resumption_of);

uint64_t resumption_begin(uint64_t number) {
    struct resumption *resumption = resumption_of(thread_current());
    resumption->is_under_way = number == SYS_restart_syscall && resumption->is_possible;
    resumption->is_possible = false;
    if (resumption->is_under_way) {
        return resumption->number;
    }
    resumption->start = sys_clock(CLOCK_MONOTONIC);
    return number;
}

void resumption_adopt(uint64_t start) {
    *resumption_of(thread_current()) = (struct resumption){.start = TABLES->start_time + start + CLOCK_SLACK};
}

void resumption_keep(uint64_t number) {
    struct resumption *resumption = resumption_of(thread_current());
    resumption->is_possible = true;
    resumption->number = resumption->is_under_way ? resumption->number : number;
}

/* The kernel has put what is left at `remainder`, which may be the same place. */
static void shorten(uint64_t *timeout, uint64_t remainder, uint64_t elapsed) {
    struct timespec *left = &resumption_of(thread_current())->time_left;
    if (remainder != *timeout && user_read(left, *timeout, sizeof *left) &&
        (uint64_t)left->tv_sec < UINT32_MAX) {
        *left = sys_timespec(sys_nanoseconds(*left) - min_u64(elapsed, sys_nanoseconds(*left)));
        *timeout = as_address(left);
    }
}

void resumption_shorten_timeout(struct call *call) {
    const struct resumption *resumption = resumption_of(thread_current());
    uint64_t *argument = call->argument;
    if (!resumption->is_under_way) {
        return;
    }
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    uint64_t elapsed = now - min_u64(now, resumption->start);
    if (call->number == SYS_nanosleep) {
        shorten(&argument[0], argument[1], elapsed);
    } else if (call->number == SYS_clock_nanosleep) {
        shorten(&argument[2], argument[3], elapsed);
    } else if (call->number == SYS_futex && ((int)argument[1] & FUTEX_CMD_MASK) == FUTEX_WAIT) {
        shorten(&argument[3], 0, elapsed);
    } else if (call->number == SYS_poll && (int32_t)argument[2] > 0) {
        argument[2] = (uint32_t)argument[2] - min_u64((uint32_t)argument[2], elapsed / MILLISECOND);
    }
}
