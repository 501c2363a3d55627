/* Runs and steps a session, in either direction, until something stops it. Going forwards prints the
 * program's output. Going backwards ends at the start of the present program, with STOPPED_AT_END.
 *
 * Threads run in the order that was recorded, whatever is asked, so a step of one may run the others. */
#pragma once

#include "host/session/trap_set.h"

struct session;

/* All zeros continues forwards. */
struct movement {
    bool is_reverse;
    /* One instruction of `tid`, or its entry to a signal handler. It stops for that thread's passed signals
     * too. If the thread ends instead and is not alone, the others run on. */
    bool is_step;
    /* Only `tid` may stop. The first stop of another thread during a step is deferred: the next movement goes
     * to it, if that is not alone, has the same direction, and still has the trap. */
    bool is_alone;
    uint32_t tid;
    uint64_t range_start; /* a step goes on while the pc stays within these */
    uint64_t range_end;
};

/* During a call (see diversion.h), going forwards runs only `tid`, or if that is 0 the calling thread. */
struct run_result session_move(struct session *session, const struct trap_set *traps, struct movement how);

void session_forget_deferred_stop(struct session *session);

/* A request to stop that comes as a movement is ending anyway stops the next one, unless this is called. */
void session_forget_interrupt(struct session *session);
