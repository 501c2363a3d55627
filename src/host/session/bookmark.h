/* A moment that the user wants to come back to. */
#pragma once

#include "host/trace/moment_name.h"

struct bookmark {
    uint64_t id;   /* from 1, and never used again */
    uint64_t time; /* the timeline's; TIME_NEVER once the session has been opened again */
    struct moment_name name;
    uint32_t tid; /* the thread that the user was looking at */
    char *label;
};
