/* What `why` has found out. Every step is a fact that replay showed, at a moment at which gdb can open. */
#pragma once

#include "host/symbols/frames.h"
#include "host/trace/moment_name.h"

enum failure_kind { FAILURE_NONE, FAILURE_SIGNAL, FAILURE_HANG, FAILURE_EXIT, FAILURE_EXCEPTION };

enum cause {
    CAUSE_UNKNOWN,
    CAUSE_USE_AFTER_FREE,
    CAUSE_DOUBLE_FREE,
    CAUSE_HEAP_OVERFLOW,
    CAUSE_STACK_OVERFLOW,
    CAUSE_NULL_POINTER,
    CAUSE_BAD_VALUE,
    CAUSE_UNINITIALISED,
    CAUSE_DATA_RACE,
    CAUSE_DEADLOCK,
    CAUSE_LOST_WAKEUP,
    CAUSE_SIGNAL_FROM_OUTSIDE,
};

/* Strings are on the heap and belong to the explanation. They may hold any bytes of the program's. */

struct shown_value {
    char *name;
    char *value;
};

struct step {
    char *what; /* "freed it" */
    struct moment_name moment;
    uint64_t next_event; /* orders the steps of different processes */
    uint32_t tid;
    struct frames stack;               /* only `code`, `place`, `address` and `offset` outlast the replay */
    VECTOR(struct shown_value) values; /* the variables of its first frame that is the program's own */
    bool is_guilty;                    /* the best place to start debugging */
};

struct explanation {
    enum failure_kind kind; /* FAILURE_NONE for `why EXPRESSION` in a run that did not fail */
    int signal;             /* or 0 */
    int exit_code;
    struct step failure; /* `what` is, for example, "died of SIGSEGV" */
    char *message;       /* of a failed assertion, an exception or a panic; or NULL */
    enum cause cause;
    char *summary;             /* "conn points into a block of 96 bytes that had been freed"; or NULL */
    VECTOR(struct step) steps; /* in the order in which they happened */
};
