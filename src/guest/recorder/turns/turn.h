/* A thread's turn is the time for which it holds its group's run token. Only then does it run the program's
 * code, touch the program's memory or write events. A turn ends only at an event. */
#pragma once

#include "guest/recorder/base/thread.h"

struct thread_turn {
    struct group *group; /* whose token it holds, or last held */
    uint64_t slice_start;
    bool has_woken_another; /* by the syscall that it has just made */
    struct xstate xstate;   /* between turns, in a recording that takes snapshots */
};

THREAD_PART(struct thread_turn, turn_of);

/* In the child of a fork, before its first turn. */
void turn_reset(void);

/* The one way to take a turn. */
void turn_begin(void);
void turn_end(void);

enum turn_taker {
    TO_WAITER,    /* a thread that is waiting for the token, if there is one */
    TO_WOKEN,     /* one that has just been woken, and may not be a waiter yet */
    TO_NEW_GROUP, /* the supervisor has just moved the caller's group into another */
};

/* Ends the turn, and begins the next. */
void turn_pass(enum turn_taker taker);

/* These go around an exec that keeps the token, and after which the caller may be gone. */
void turn_suspend(void);
void turn_resume(void);

/* Keeps the caller's vector registers and segment bases where another thread's snapshot can find them. */
void turn_set_aside(void);

/* Whether any thread of the caller's group is having a turn. */
static inline bool turn_is_taken(void) {
    return (turn_of(thread_current())->group->token & HOLDER_MASK) != 0;
}

/* Whether a thread is asleep waiting for a turn. */
bool turn_is_wanted(void);

/* Whether one of those has just woken, rather than been preempted. */
static inline bool turn_is_wanted_urgently(void) {
    return turn_of(thread_current())->group->urgent_waiters != 0;
}

/* For a thread with a fatal signal: the others are to end their turns at once, whatever that costs. */
void turn_hurry(void);
bool turn_is_hurried(uint64_t now);

/* How many address spaces take turns with this one, itself included. */
uint32_t turn_group_size(void);

/* Whether anything but the calling thread can reach the program's memory. */
static inline bool turn_is_shared(void) {
    return runtime.thread_count > 1 || turn_group_size() > 1;
}
