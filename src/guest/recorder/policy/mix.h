/* No one mix of disturbances suits every bug: one needs a thread held while another runs undisturbed, and the
 * next needs the two in lockstep. So the seed first picks the mix, which all of a recording's processes
 * share. Odds are one in so many, and 0 means never. */
#pragma once

#include "core/base/random.h"
#include "guest/recorder/policy/chaos_state.h"

#define BOARD (&ARENA->chaos)
#define PLAN (&TABLES->plan)

struct mix {
    uint64_t syscall_odds;    /* of a change of priority before a syscall, and again after it */
    uint64_t slice_odds;      /* of one at the end of a slice that is counted in time */
    uint64_t step_odds;       /* that a slice is counted in instructions */
    uint64_t breakpoint_odds; /* that a switch point gets a breakpoint */
    uint64_t replant_odds;    /* that a change of priority brings more breakpoints */
    uint64_t stall_odds;      /* that it holds the thread even though nothing else can run */
    uint64_t timer_odds;      /* that it holds the thread until the program's timer goes off */
    uint64_t shortest_slice;  /* of those that are counted in time */
    uint64_t lingering_odds;  /* that a process's other threads get to run before it exits */
    uint64_t patience;        /* the longest that a thread waits for others to stop running */
    uint64_t longest_sleep;   /* the longest that it waits for them to wake */
    uint64_t minded_signals;  /* those whose handlers are reason to stop a lone thread between syscalls */
    uint64_t allowance;       /* see budget.h */
};

extern struct mix mix __attribute__((visibility("hidden")));

/* An aimed run has none of these disturbances, and no budget. */
void mix_choose(void);

static inline bool mix_is_aimed(void) {
    return PLAN->order != AIM_NOT;
}

/* The calling thread's sequence of random numbers. */
static inline uint64_t *dice(void) {
    return &chaos_of(thread_current())->random;
}
