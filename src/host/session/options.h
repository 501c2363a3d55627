/* What a session is opened with, and how that can turn out. */
#pragma once

#include "host/session/start.h"

struct session_options {
    struct start start;
    /* The most that going backwards may hold, in bytes. 0 is a quarter of memory, up to 4 GiB. */
    uint64_t memory_budget;
    /* Polled during long movements, with the event that has been reached. Returns true, once for each time
     * that the user asks, to end them with STOPPED_BY_REQUEST. May be NULL. */
    bool (*should_stop)(void *context, uint64_t event);
    void *context;
};

enum session_outcome { SESSION_CREATED, SESSION_BAD_TRACE, SESSION_NO_RESOURCES };
