/* What a process did before it gave up, from one replay: its last failed syscall, its output, and the
 * exceptions and panics that it had under way. */
#pragma once

#include "host/why/explanation.h"

struct act {
    struct moment_name moment; /* has no pid if there was none */
    uint64_t next_event;
    uint32_t tid;
    char *text;
};

struct panic {
    struct act act;
    uint64_t output_offset; /* how much had been printed before it */
};

struct last_acts {
    struct act failed_call;    /* `openat "a.conf" failed with ENOENT` */
    struct act last_line;      /* of its output, at the write that began it */
    struct byte_buffer output; /* the end of its stdout and stderr, with a NUL that is not counted */
    uint64_t output_dropped;
    struct act uncaught; /* the throw of what the given thread was handling at the end; its type and text */
    struct moment_name uncaught_made;
    VECTOR(struct panic) panics;
};

/* No session may exist. The caller frees them even if the inquiry has failed. */
void last_acts_find(struct last_acts *acts, struct inquiry *inquiry, uint32_t pid, uint32_t tid);
void last_acts_free(struct last_acts *acts);

/* What the standard hook printed for a panic with this stack, or NULL. It is the caller's to free. */
char *last_acts_panic_message(const struct last_acts *acts, const struct panic *panic,
                              const struct frames *stack);
