#include "guest/recorder/token.h"

#include <errno.h>
#include <sys/uio.h>

#include "guest/recorder/messages.h"
#include "guest/recorder/snapshot.h"

/* How long an offered token waits for its taker, who may have been stopped since it was woken. */
#define OFFER_PATIENCE (10 * MILLISECOND)
/* The same for a thread that has yet to come back from its own wait. */
#define WAKING_PATIENCE (1 * MILLISECOND)
/* How long a waiter sleeps before it looks for a lost wake-up or a dead holder. */
#define WAIT_PATIENCE (1 * SECOND)

static struct group orphan_group;

static struct group *own_group(void) {
    return runtime.is_orphan ? &orphan_group : &ARENA->groups[runtime.space->group];
}

void token_reset(void) {
    orphan_group.token = TOKEN_FREE;
}

static void release(struct group *group) {
    if (atomic_exchange(&group->token, TOKEN_FREE) & TOKEN_WANTED) {
        futex_wake(&group->token, 1);
    }
}

/* Whether a process has ended, even if it is still a zombie, or has left for a program with no runtime. */
static bool has_gone(uint32_t pid) {
    uint8_t byte;
    const struct iovec ours = {&byte, sizeof byte};
    const struct iovec theirs = {as_pointer(RUNTIME_CODE), sizeof byte};
    long result = sys(SYS_process_vm_readv, pid, &ours, 1, &theirs, 1);
    return result == -ESRCH || result == -EFAULT || sys(SYS_kill, pid, 0) == -ESRCH;
}

/* Freeing a dead holder's token is the supervisor's job for as long as there is one. */
static void free_if_abandoned(struct group *group, uint32_t seen) {
    uint32_t holder = seen & TOKEN_PID_MASK;
    messages_check_supervisor();
    if (!runtime_is_recording() && holder != thread_current()->process->pid && has_gone(holder)) {
        atomic_compare_exchange_strong(&group->token, &seen, TOKEN_FREE);
    }
}

static void sleep_while_held(struct group *group, uint32_t seen) {
    if ((seen & TOKEN_WANTED) || atomic_compare_exchange_strong(&group->token, &seen, seen | TOKEN_WANTED)) {
        if (group == own_group() &&
            futex_wait(&group->token, seen | TOKEN_WANTED, WAIT_PATIENCE) == -ETIMEDOUT) {
            free_if_abandoned(group, seen | TOKEN_WANTED);
        }
    }
}

/* A thread that has slept cannot know that it was the last, so it takes the token as `wanted`. */
static struct group *take(uint32_t wanted) {
    for (;;) {
        struct group *group = own_group();
        uint32_t seen = group->token;
        if ((seen & TOKEN_PID_MASK) != 0) {
            sleep_while_held(group, seen);
            wanted = TOKEN_WANTED;
            continue;
        }
        uint32_t mine = thread_current()->process->pid | (seen == TOKEN_OFFERED ? TOKEN_WANTED : wanted);
        if (atomic_compare_exchange_strong(&group->token, &seen, mine)) {
            if (group == own_group()) {
                return group;
            }
            release(group);
        }
    }
}

static struct group *prepare_to_give_up(void) {
    if (ARENA->epoch != 0) {
        snapshot_set_aside();
    }
    return thread_current()->held_group;
}

static void acquire(uint32_t wanted) {
    struct thread *thread = thread_current();
    struct group *group = take(wanted);
    thread->held_group = group;
    while (thread->process->is_exiting) {
        token_release();
        for (;;) {
            sys(SYS_pause);
        }
    }
    if (group->last_holder != thread->tid) {
        group->last_holder = thread->tid;
        thread->slice_start = sys_clock(CLOCK_MONOTONIC);
    }
    if (snapshot_is_due() && thread->has_started) {
        snapshot_take();
    }
}

void token_acquire(void) {
    acquire(0);
}

void token_release(void) {
    release(prepare_to_give_up());
}

void token_yield(void) {
    struct group *group = prepare_to_give_up();
    group->token = TOKEN_OFFERED;
    if (futex_wake(&group->token, 1) > 0) {
        futex_wait(&group->token, TOKEN_OFFERED, OFFER_PATIENCE);
    }
    acquire(TOKEN_WANTED);
}

void token_offer(void) {
    struct group *group = prepare_to_give_up();
    group->token = TOKEN_OFFERED;
    futex_wake(&group->token, 1);
    futex_wait(&group->token, TOKEN_OFFERED, WAKING_PATIENCE);
    acquire(TOKEN_WANTED);
}

bool token_is_wanted(void) {
    _Atomic uint32_t *token = &thread_current()->held_group->token;
    if (!(atomic_fetch_and(token, ~TOKEN_WANTED) & TOKEN_WANTED)) {
        return false;
    }
    /* The flag may be stale. Requeueing a sleeper onto the same word is a way to ask whether there is one. */
    if (sys(SYS_futex, token, FUTEX_REQUEUE, 0, 1, token) == 0) {
        return false;
    }
    *token |= TOKEN_WANTED;
    return true;
}

bool token_is_shared(void) {
    return runtime.thread_count > 1 || thread_current()->held_group->members > 1;
}

void token_join_and_unlock(const struct space *space) {
    struct group *old = prepare_to_give_up();
    uint32_t from = runtime.space->group;
    uint32_t to = space->group;
    for (uint32_t slot = 0; slot < ARENA->space_limit; slot++) {
        if (ARENA->space_in_use[slot] && ARENA->spaces[slot].group == from) {
            ARENA->spaces[slot].group = to;
        }
    }
    ARENA->groups[to].members += old->members;
    old->members = 0;
    old->token = TOKEN_FREE;
    arena_unlock(ARENA);
    futex_wake(&old->token, INT32_MAX);
    acquire(0);
}
