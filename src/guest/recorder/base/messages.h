/* What a recorded process says to the supervisor. None of it is on the path of an ordinary syscall. */
#pragma once

#include "guest/recorder/base/thread.h"

/* Neither this nor the next waits. */
void messages_post(enum message_kind kind, int64_t value);

/* Reports a gap. Whatever the runtime refuses, alters or leaves unrecorded comes through here. */
void messages_warn(enum warning warning, uint64_t detail);

/* For what can wait until the supervisor next wakes, which is at the latest when the process ends. */
void messages_leave(const struct message *message);

/* Returns the reply, or -1 if there is no supervisor. */
int64_t messages_ask(const struct message *request);
#define MESSAGES_ASK(...) messages_ask(&(const struct message){.kind = __VA_ARGS__})

/* The message that tells of a new process. */
struct birth {
    /* Where the pid that its parent sees, or NO_CHILD, is to be written; or NULL if there is no supervisor.
     * Whoever sees it written rings the bell. */
    _Atomic int32_t *child;
    uint32_t slot;
    uint64_t sequence;
};

/* Before a new process is made in `space`. */
struct birth messages_expect_child(uint32_t space, bool is_nested);

/* Whether the pid has yet to be written. */
bool messages_still_expects(const struct birth *birth);

/* For a nested child, before it sends any message. Returns its outer pid, or -1. */
int64_t messages_await_own_id(const struct birth *birth);

/* Sleeps for a while on a word that the supervisor changes. */
void messages_await_supervisor(_Atomic uint32_t *word, uint32_t expected);

/* The first process that still has the user's stderr says there that the supervisor has died. */
void messages_announce_death(void);

static inline void messages_check_supervisor(void) {
    if (runtime_has_lost_supervisor()) {
        messages_announce_death();
    }
}
