#include "guest/recorder/turns/token.h"

#include <errno.h>
#include <sys/uio.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/turns/hooks.h"

/* How long a waiter sleeps before it looks for a lost wake-up or a dead holder. */
#define WAIT_PATIENCE (1 * SECOND)

#define FAVOUR_TIME (10 * MILLISECOND)

/* Bits of a futex's bitset. */
#define PLAIN_WAITER 1
#define URGENT_WAITER 2

static struct group orphan_group;

static struct group *own_group(void) {
    return runtime.is_orphan ? &orphan_group
                             : &ARENA->groups[TABLES->spaces[runtime.slot].group % MAX_SPACES];
}

void token_hurry(void) {
    own_group()->hurry_until = sys_clock(CLOCK_MONOTONIC) + WAIT_PATIENCE;
}

void token_reset(void) {
    orphan_group.token = 0;
}

/* Urgent waiters go first, but not for ever. Otherwise the kernel wakes the one that has waited longest. */
static bool wake_waiter(struct group *group) {
    if (group->favour_until != 0) {
        if (ARENA->now < group->favour_until &&
            sys(SYS_futex, &group->token, FUTEX_WAKE_BITSET, 1, NULL, NULL, URGENT_WAITER) > 0) {
            return true;
        }
        group->favour_until = 0;
    }
    return futex_wake(&group->token, 1) > 0;
}

void token_release(struct group *group) {
    if (atomic_exchange(&group->token, 0) & HOLD_IS_WANTED) {
        wake_waiter(group);
    }
}

bool token_process_has_gone(uint32_t pid) {
    uint8_t byte;
    const struct iovec ours = {&byte, sizeof byte};
    const struct iovec theirs = {as_pointer(RUNTIME_CODE), sizeof byte};
    long result = sys(SYS_process_vm_readv, pid, &ours, 1, &theirs, 1);
    return result == -ESRCH || result == -EFAULT || sys(SYS_kill, pid, 0) == -ESRCH;
}

/* From inside a pid namespace there is no telling. The callers have other reason to think that it has. */
bool token_holder_has_gone(uint32_t outer_pid) {
    const struct process *process = thread_current()->process;
    return process->pid != process->outer_pid || token_process_has_gone(outer_pid);
}

/* Freeing a dead holder's token is the supervisor's job for as long as there is one. */
static void free_if_abandoned(struct group *group, uint32_t seen) {
    uint32_t holder = seen & HOLDER_MASK;
    messages_check_supervisor();
    if (!runtime_is_recording() && holder != thread_current()->process->outer_pid &&
        token_holder_has_gone(holder)) {
        atomic_compare_exchange_strong(&group->token, &seen, 0);
    }
}

/* Returns false if nobody woke it. */
static bool sleep_on(struct group *group, uint32_t seen, bool is_urgent) {
    const struct timespec limit = sys_timespec(sys_clock(CLOCK_MONOTONIC) + WAIT_PATIENCE);
    group->urgent_waiters += is_urgent;
    const long result = sys(SYS_futex, &group->token, FUTEX_WAIT_BITSET, seen, &limit, NULL,
                            is_urgent ? URGENT_WAITER : PLAIN_WAITER);
    group->urgent_waiters -= is_urgent;
    return result != -ETIMEDOUT;
}

static void sleep_while_held(struct group *group, uint32_t seen, bool is_urgent) {
    if ((seen & HOLD_IS_WANTED) ||
        atomic_compare_exchange_strong(&group->token, &seen, seen | HOLD_IS_WANTED)) {
        if (group == own_group() && !sleep_on(group, seen | HOLD_IS_WANTED, is_urgent)) {
            free_if_abandoned(group, seen | HOLD_IS_WANTED);
            turn_hooks->end_if_doomed();
        }
    }
}

static bool is_urgent(bool has_offered) {
    const struct thread *thread = thread_current();
    return ((thread->has_started && !has_offered) || thread->interrupt) && !runtime_has_option(OPTION_CHAOS);
}

/* A thread that has slept cannot know that it was the last, so it takes the token as wanted. */
struct group *token_take(bool has_offered) {
    uint32_t wanted = has_offered ? HOLD_IS_WANTED : 0;
    for (;;) {
        struct group *group = own_group();
        uint32_t seen = group->token;
        if ((seen & HOLDER_MASK) != 0) {
            sleep_while_held(group, seen, is_urgent(has_offered));
            wanted = HOLD_IS_WANTED;
            continue;
        }
        uint32_t mine =
            thread_current()->process->outer_pid | (seen == TOKEN_OFFERED ? HOLD_IS_WANTED : wanted);
        if (atomic_compare_exchange_strong(&group->token, &seen, mine)) {
            if (group == own_group()) {
                return group;
            }
            token_release(group);
        }
    }
}

bool token_is_wanted(struct group *group) {
    _Atomic uint32_t *token = &group->token;
    if (!(atomic_fetch_and(token, ~HOLD_IS_WANTED) & HOLD_IS_WANTED)) {
        return false;
    }
    /* The flag may be stale. Requeueing a sleeper onto the same word is a way to ask whether there is one. */
    if (sys(SYS_futex, token, FUTEX_REQUEUE, 0, 1, token) == 0) {
        return false;
    }
    *token |= HOLD_IS_WANTED;
    return true;
}

void token_offer(struct group *group, bool needs_sleeper, uint64_t patience) {
    if (group->urgent_waiters != 0 && group->favour_until == 0) {
        group->favour_until = ARENA->now + FAVOUR_TIME;
    }
    group->token = TOKEN_OFFERED;
    if (wake_waiter(group) || !needs_sleeper) {
        const struct timespec limit = sys_timespec(sys_clock(CLOCK_MONOTONIC) + patience);
        sys(SYS_futex, &group->token, FUTEX_WAIT_BITSET, TOKEN_OFFERED, &limit, NULL, PLAIN_WAITER);
    }
}

void token_abandon(struct group *group) {
    group->token = 0;
    futex_wake(&group->token, INT32_MAX);
}
