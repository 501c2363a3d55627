/* A kind of question. Each is a file of host/ask, and has a row in its verbs.c. */
#pragma once

#include "host/ask/engine/inquiry.h"

/* The parts of a question that a verb has a use for. */
enum verb_takes {
    TAKES_PROCESS = 1 << 0,
    TAKES_RANGE = 1 << 1, /* --from and --to */
    TAKES_LIMIT = 1 << 2,
    TAKES_CONDITION = 1 << 3,
    TAKES_EXPRESSIONS = 1 << 4,
    TAKES_AT = 1 << 5, /* and --thread */
    TAKES_FRAME = 1 << 6,
    TAKES_NAME = 1 << 7,
    TAKES_LEAKS = 1 << 8,
    TAKES_VIEWERS = 1 << 9, /* --callgrind and --perfetto */
    TAKES_SYSTEM = 1 << 10,
    TAKES_JSON = 1 << 11,
    TAKES_PATH = 1 << 12,
    TAKES_NATIVE = 1 << 13,
    TAKES_ROWS = TAKES_PROCESS | TAKES_RANGE | TAKES_LIMIT | TAKES_JSON,
};

struct verb {
    const char *name;
    const char
        *subject; /* what the help calls it; NULL if it has none, and in brackets if it may be left out */
    unsigned takes;
    void (*answer)(struct inquiry *inquiry);
};
