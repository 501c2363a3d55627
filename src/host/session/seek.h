/* Takes a session straight to a moment, past any breakpoint and without printing the program's output. Each
 * function that moves it ends any diversion first. */
#pragma once

#include "host/replay/debuggee.h"
#include "host/trace/moment_name.h"

struct session;

enum goal_kind {
    GOAL_BEGINNING, /* the earliest moment of the session */
    GOAL_TIME,      /* of an earlier moment, as session_moment gave it */
    GOAL_EVENT,     /* just after the last of the process's events whose number is at most this */
    GOAL_TICKS,     /* where a thread that exists at present has run this many instructions */
    GOAL_BOOKMARK,  /* by its id */
    GOAL_MOMENT,    /* by its name. If that is another process's, the session becomes one of that process. */
};

struct goal {
    enum goal_kind kind;
    uint32_t tid; /* whose ticks are meant; for those and for a time, the thread that the answer names */
    uint64_t number;
    struct moment_name moment;
};

/* Crosses execs. Success is STOPPED_AT_GOAL. If there is no such moment, the answer is STOPPED_AT_END with a
 * failure note, and the session may have moved. After STOPPED_BY_REQUEST, call it again to go on. */
struct run_result session_seek(struct session *session, struct goal goal);

/* Makes the ticks of all threads known. If the session began at a snapshot, that ends any diversion and
 * replays the present program from its start. It stays at the same moment, and success is STOPPED_AT_GOAL. */
struct run_result session_count_ticks(struct session *session);

struct watched_value {
    uint64_t address;
    uint64_t size;
    uint64_t mask; /* the bits of a bit-field, within the first eight bytes; or 0 for all */
};

/* Fails unless there is memory at the value's address, or may have been. */
bool session_check_value(struct session *session, struct watched_value value);

/* Goes back to before the step that last changed a value, which has passed that check, and answers
 * STOPPED_BY_WATCHPOINT. If no step of the present program has, it answers STOPPED_AT_END and stays. */
struct run_result session_go_to_last_change(struct session *session, struct watched_value value);
