/* Moves a debuggee to any moment, in either direction. Going back is restoring a checkpoint and running to an
 * earlier time, so checkpoints are taken along the way. Once a timeline is open, only it moves the debuggee.
 *
 * Every movement answers with a run_result. STOPPED_BY_FAILURE comes with a failure note, and leaves the
 * debuggee at a sound moment shortly before the trouble. */
#pragma once

#include "host/replay/debuggee.h"
#include "host/timeline/options.h"

struct timeline;

/* The debuggee's present moment becomes the earliest that can be reached. Returns NULL on failure. */
struct timeline *timeline_open(struct debuggee *debuggee, const struct timeline_options *options);

/* Leaves the debuggee open. */
void timeline_close(struct timeline *timeline);

/* Returns false, noting no failure, if there is no such thread at present. */
bool timeline_find_thread(const struct timeline *timeline, uint32_t tid, struct thread_view *view);

/* The time just after the latest instruction of any thread, or 0. */
uint64_t timeline_after_last_instruction(const struct debuggee *debuggee);

/* Whether it can start from some moment whose event lies between these two, inclusive. */
bool timeline_has_foothold(const struct timeline *timeline, uint64_t first_event, uint64_t last_event);

/* Whether the last movement stopped for a breakpoint or signal at the present moment. A timeline that takes
 * over from another is told. */
bool timeline_has_reported(const struct timeline *timeline);
void timeline_set_reported(struct timeline *timeline, bool has_reported);

/* Forwards, printing the program's output. A breakpoint or signal at the present moment counts, unless it is
 * what the last movement stopped for. A step runs one instruction of a thread, or enters its signal handler.
 */

struct run_result timeline_continue(struct timeline *timeline, const struct traps *traps);
struct run_result timeline_step(struct timeline *timeline, const struct traps *traps, uint32_t tid);

/* Backwards. A watchpoint stops before the step that hits it. A signal counts only if some instruction has
 * run since, so that going back from a crash does not report it again. History begins with the present
 * program, and STOPPED_AT_END means that it has run out. */

struct run_result timeline_reverse_continue(struct timeline *timeline, const struct traps *traps,
                                            struct reverse_bounds bounds);

/* To before the thread's latest instruction, unless a watchpoint or another thread's breakpoint comes first.
 */
struct run_result timeline_reverse_step(struct timeline *timeline, const struct traps *traps, uint32_t tid);

/* Goes back over a stretch in which no trap is hit, to the earliest moment in it at which a thread, with the
 * stack pointer that it has now, is at one of the `landings`. It is at one now. */
struct run_result timeline_skip_back(struct timeline *timeline, const struct traps *traps, uint32_t tid,
                                     const struct traps *landings);

/* Goes forwards, printing the program's output, to the last moment before any trap is hit at which a thread
 * is at one of the `landings`. It is at one now. */
struct run_result timeline_skip_forwards(struct timeline *timeline, const struct traps *traps, uint32_t tid,
                                         const struct traps *landings);

/* To before the step that last changed these bytes. If none has, the answer is STOPPED_AT_END and nothing
 * moves. */
struct run_result timeline_last_change(struct timeline *timeline, uint64_t address, uint64_t size);

/* Seeking, in silence and through any exec. Success is STOPPED_AT_GOAL. If the process ends first, the answer
 * is STOPPED_AT_END, and it stays there. */

struct run_result timeline_seek(struct timeline *timeline, uint64_t time);

/* Goes to where an earlier movement stopped, and answers `stop` as that did. */
struct run_result timeline_revisit(struct timeline *timeline, uint64_t time, struct run_result stop);

/* To just after the last of the process's events whose number is at most `event`. */
struct run_result timeline_seek_event(struct timeline *timeline, uint64_t event);

/* To a moment of the process's. STOPPED_AT_END, with a failure note, means that there is no such moment. */
struct run_result timeline_seek_name(struct timeline *timeline, struct moment_name name);

/* To just after a thread, which must exist at present, has run that many instructions. */
struct run_result timeline_seek_ticks(struct timeline *timeline, uint32_t tid, uint64_t ticks);

/* Runs forwards with no traps, printing the program's output, until an event (if not 0) or an exec. On the
 * way to an event it may skip to a saved state, and with that some output and execs. */
#define EVENT_AFTER_ALL ((uint64_t)INT64_MAX + 1)
struct run_result timeline_play(struct timeline *timeline, uint64_t event);

/* A request to stop that comes as a movement is ending anyway stops the next one, unless this is called. */
void timeline_forget_interrupt(struct timeline *timeline);

/* Makes the present moment quick to return to, for as long as the budget allows. Pins are counted. */
bool timeline_pin(struct timeline *timeline);
void timeline_unpin(struct timeline *timeline, uint64_t time);

/* Diversions; see debuggee.h. Every movement but timeline_run_diverted needs timeline_rejoin first. */

bool timeline_divert(struct timeline *timeline);
struct run_result timeline_run_diverted(struct timeline *timeline, const struct traps *traps, uint32_t tid,
                                        bool is_step);
bool timeline_rejoin(struct timeline *timeline);

struct timeline_usage {
    size_t checkpoints;
    uint64_t bytes;
    uint64_t budget;
};

struct timeline_usage timeline_usage(struct timeline *timeline);
