/* Chaos scheduling, as the rest of the runtime sees it. All that it does to a program is to hold threads back
 * between instructions, for a bounded time, which Linux is always free to do. */
#pragma once

#include "guest/recorder/threads.h"

struct call;

/* Nothing else here is called unless this is true. */
static inline bool chaos_is_on(void) {
    return __builtin_expect(runtime_has_option(OPTION_CHAOS), false);
}

/* In a new image, before the program runs. */
void chaos_start_image(void);

void chaos_end_thread(const struct thread *thread);

/* No event is open. */
void chaos_before_syscall(const struct call *call);

/* Whether the thread's trap was at a breakpoint. */
bool chaos_claims_trap(void);

/* On each way out of the runtime: before the scheduler delivers signals, and after. The second may not
 * return.
 */
void chaos_intervene(void);
void chaos_resume(void);
