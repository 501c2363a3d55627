/* What a recorded process says to the supervisor. None of it is on the path of an ordinary syscall. */
#pragma once

#include "guest/recorder/runtime.h"

/* Does not wait. */
void messages_post(enum message_kind kind, int64_t value);
void messages_post_forked(uint32_t parent, uint64_t born_after);
void messages_post_sharing(struct inode_key key);
void messages_warn(enum warning warning, uint64_t detail);

/* Returns the reply, or -1 if there is no supervisor. `inherited` may be NULL. */
int64_t messages_ask(enum message_kind kind, int64_t value, const struct inheritance *inherited);
int64_t messages_ask_for_clone(int descriptor, uint64_t start, uint64_t end);

/* Sleeps on a word that the supervisor changes, and closes the arena if it turns out to have died. */
void messages_await_supervisor(_Atomic uint32_t *word, uint32_t expected);

/* Ends the recording for every process. The first that still has the user's stderr warns there. */
void messages_mourn_supervisor(void);

/* Does that if the supervisor has died, which the kernel marks in place of its pid. */
static inline void messages_check_supervisor(void) {
    if (__atomic_load_n(&ARENA->supervisor, __ATOMIC_RELAXED) & FUTEX_OWNER_DIED) {
        messages_mourn_supervisor();
    }
}
