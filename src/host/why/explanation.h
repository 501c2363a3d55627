/* What `why` has found out. Every step is a fact that replay showed, at a moment at which gdb can open. */
#pragma once

#include "host/ask/engine/visit.h"
#include "host/symbols/frames.h"
#include "host/symbols/tables.h"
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
    struct pool places;                /* of its interpreted frames */
    bool has_values;                   /* they have been looked for */
    bool is_guilty;                    /* the best place to start debugging */
};

struct explanation {
    enum failure_kind kind; /* FAILURE_NONE for `why EXPRESSION` in a run that did not fail */
    int signal;             /* or 0 */
    int exit_code;
    char *program;       /* what the process was called */
    struct step failure; /* `what` is, for example, "died of SIGSEGV" */
    char *message;       /* of a failed assertion, an exception or a panic; or NULL */
    enum cause cause;
    const char *guilty_name;   /* "the free", after "To debug at"; a constant, or NULL */
    char *summary;             /* "conn points into a block of 96 bytes that had been freed"; or NULL */
    VECTOR(struct step) steps; /* in the order in which they happened */
};

/* Each returns the step that it added, which lasts until the next is. */

/* At the present moment of the visit's session, with the stack and values of a thread; 0 is the one that runs
 * next. */
struct step *explanation_add_here(struct explanation *explanation, const struct visit *visit, uint32_t tid,
                                  const char *format, ...) PRINTF_LIKE(4);

/* Something that a walk saw. `stack` is copied; if it is NULL, explanation_complete finds it. */
struct step *explanation_add_seen(struct explanation *explanation, struct moment_name moment,
                                  uint64_t next_event, uint32_t tid, const struct frames *stack,
                                  const char *format, ...) PRINTF_LIKE(6);

void explanation_conclude(struct explanation *explanation, enum cause cause, const char *format, ...)
    PRINTF_LIKE(3);

/* Sorts the steps. Then it visits those that lack a stack, or with `wants_values` their values. */
void explanation_complete(struct explanation *explanation, struct visit *visit, bool wants_values);
void explanation_free(struct explanation *explanation);

/* Gives a step the session's present moment, and a thread's stack and values. */
void step_look(struct step *step, const struct visit *visit, uint32_t tid);
void step_free(struct step *step);

/* The innermost frame that is neither a system library's nor inlined from a language's own; or else the
 * innermost. NULL if the stack is empty. */
const struct frame *stack_own_frame(const struct frames *stack);
bool frame_is_own(const struct frame *frame);

/* The same among its interpreted frames; NULL if it has none. */
const struct frame *stack_interpreted_frame(const struct frames *stack);

/* As the JSON spells them. The first is NULL for FAILURE_NONE. */
const char *failure_kind_name(enum failure_kind kind);
const char *cause_name(enum cause cause);
