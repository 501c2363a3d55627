/* Each thread of the recording has a priority, and waits while one with a higher priority can run, whether or
 * not they share memory. This follows the scheme of Burckhardt et al., "A Randomized Scheduler with
 * Probabilistic Guarantees of Finding Bugs" (ASPLOS 2010), but no wait outlasts the mix's limits. */
#pragma once

#include "guest/recorder/base/threads.h"
#include "guest/recorder/syscalls/call.h"

struct runner *priorities_own_runner(void);

/* The live runner after `previous`, or for NULL the first. Returns NULL past the last. */
struct runner *priorities_next_runner(const struct runner *previous);

/* The program is about to make a thread or a child, which is numbered by this count. */
void priorities_count_thread(void);
uint32_t priorities_thread_count(void);

/* Gives a thread a priority, unless it has one from its parent or from before an exec. */
void priorities_enter(uint32_t tid);
void priorities_leave(uint32_t tid);

/* Whether the recording has any thread but the caller. */
bool priorities_has_company(void);

/* Whether any thread but the caller can run. */
bool priorities_has_contender(void);

/* When the first of the other threads will wake by itself, or UINT64_MAX. */
uint64_t priorities_first_wake_time(uint64_t now);

/* The caller is about to make a call that may block. */
void priorities_note_blocked(const struct call *call);
void priorities_note_running(void);

/* A process is about to begin or end, so for a while others may seem idle that are not. */
void priorities_note_upheaval(void);

/* These set the caller's priority at random, and below all others. */
void priorities_redraw(void);
void priorities_demote(void);

/* Whether a thread with a higher priority can run. */
bool priorities_is_outranked(void);

/* Gives up the token until those with higher priorities have had their turn, and for at least `stall`. A
 * signal ends the wait. The thread is at an event. */
void priorities_give_way(uint64_t stall);
