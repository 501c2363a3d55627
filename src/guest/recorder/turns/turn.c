#include "guest/recorder/turns/turn.h"

#include "guest/recorder/turns/hooks.h"
#include "guest/recorder/turns/token.h"

/* How long an offered token waits for its taker, who may have been stopped since it was woken. */
#define OFFER_PATIENCE (10 * MILLISECOND)
/* The same for a thread that has yet to come back from its own wait. */
#define WAKING_PATIENCE (1 * MILLISECOND)
#define OCCUPANT_INTERVAL (1 * MILLISECOND)

THREAD_PART_STORAGE(turn_of);

/* The pid of the process whose thread has a turn in this address space, or 0. Any process can free the token,
 * so it is this that keeps two threads from using the runtime's variables at once. Unless the token has been
 * tampered with, it is only ever found held by a child of vfork that was killed. */
static _Atomic uint32_t occupant;

void turn_reset(void) {
    token_reset();
    occupant = 0;
}

void turn_resume(void) {
    uint32_t pid = thread_current()->process->outer_pid;
    for (uint32_t seen = 0; !atomic_compare_exchange_strong(&occupant, &seen, pid);) {
        if (seen == pid || !token_holder_has_gone(seen)) {
            futex_wait(&occupant, seen, OCCUPANT_INTERVAL);
            seen = 0;
        }
    }
}

void turn_suspend(void) {
    atomic_store_explicit(&occupant, 0, memory_order_release);
}

void turn_set_aside(void) {
    struct thread *thread = thread_current();
    registers_read_bases(&thread->registers);
    xstate_save(&turn_of(thread)->xstate, TABLES->xstate.mask);
}

static struct group *leave(void) {
    /* Another thread may have to put this one in a snapshot. */
    if (runtime.thread_count > 1 && !runtime_has_option(OPTION_CHAOS)) {
        turn_set_aside();
    }
    turn_suspend();
    return turn_of(thread_current())->group;
}

void turn_end(void) {
    token_release(leave());
}

static void begin(bool has_offered) {
    struct thread *thread = thread_current();
    struct group *group = turn_of(thread)->group = token_take(has_offered);
    turn_resume();
    if (thread->process->is_exiting) {
        turn_end();
        for (;;) {
            sys(SYS_pause);
        }
    }
    if (group->hurry_until != 0) {
        thread->attention = true;
    }
    if (group->last_holder != thread->outer_tid) {
        group->last_holder = thread->outer_tid;
        turn_of(thread)->slice_start = sys_clock(CLOCK_MONOTONIC);
    }
    if (runtime_owes_snapshot() && thread->has_started) {
        turn_hooks->take_snapshot();
    }
}

void turn_begin(void) {
    begin(false);
}

void turn_pass(enum turn_taker taker) {
    if (taker == TO_NEW_GROUP) {
        token_abandon(leave());
    } else {
        token_offer(leave(), taker == TO_WAITER, taker == TO_WAITER ? OFFER_PATIENCE : WAKING_PATIENCE);
    }
    begin(taker != TO_NEW_GROUP);
}

bool turn_is_wanted(void) {
    return token_is_wanted(turn_of(thread_current())->group);
}

void turn_hurry(void) {
    token_hurry();
}

bool turn_is_hurried(uint64_t now) {
    struct group *group = turn_of(thread_current())->group;
    uint64_t until = group->hurry_until;
    if (until != 0 && now >= until) {
        atomic_compare_exchange_strong(&group->hurry_until, &until, 0);
    }
    return now < until && turn_is_wanted();
}

uint32_t turn_group_size(void) {
    return runtime.is_orphan ? 1 : TABLES->group_members[TABLES->spaces[runtime.slot].group % MAX_SPACES];
}
