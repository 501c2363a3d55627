/* The little that runs in a replay process beside the translated program. During a run the vector registers
 * are the program's, and the stub leaves them alone. */
#pragma once

#include "core/base/guarded_copy.h"
#include "core/channel/replay_channel.h"

#define CHANNEL ((struct replay_channel *)CHANNEL_START)

#pragma GCC visibility push(hidden)

/* switch.S */
void stub_enter_cache(void); /* at context.target; returns when the cache is left */
extern const char stub_exit[], stub_miss[], stub_mismatch[], stub_check_line[], stub_left[],
    stub_vector_readers[];

/* stub.c */
_Noreturn void stub_main(void);

/* confinement.c: from now on any syscall that the stub has no need of kills the process. Returns 0 or a
 * negative errno. */
long confine(void);

/* run.c */
enum run_end run_program(void);

/* window.c: applies the next event if the thread has reached it. Returns how many steps that made. */
uint64_t window_apply(const struct exit_note *note, uint64_t steps_allowed);

/* filters.c: whether the controller needs to see an exit. */
bool filter_search(const struct exit_note *note);
bool filter_breakpoint(const struct exit_note *note);
bool filter_watch(const struct exit_note *note);

#pragma GCC visibility pop
