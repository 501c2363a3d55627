/* A walk is one replay of a trace, or of a piece of it, on behalf of a question. A verb describes its walks,
 * and pieces.h runs them. Every function of an observer gets the walk as its context. */
#pragma once

#include "host/ask/engine/row_queue.h"
#include "host/replay/observe/tour.h"
#include "host/symbols/program.h"

struct walk;

/* How a verb lets its work be divided among cores. */
enum {
    SPLITS_BY_FAMILY = 1, /* programs that share no memory can be walked apart */
    SPLITS_BY_TIME = 2,   /* and a walk can begin at any snapshot, knowing nothing of what came before */
};

struct walk_plan {
    enum trail trail;
    struct observer_calls calls; /* `observes` and `tick` are asked only after the walk's own */
    unsigned splits;
    bool ignores_order;  /* of different processes */
    bool ignores_range;  /* it must see what comes before --from, and after --to */
    bool sees_forebears; /* with -p, it also observes all that led up to that process */
    uint32_t pid;        /* if not 0: replay only what this process depends on, and observe all of that */
    void (*begin)(struct walk *walk);  /* may be NULL; so may this */
    void (*finish)(struct walk *walk); /* comes once the replay is over, even after a failure */
    void *context;
};

/* Which processes a question is about. */
struct walk_focus {
    uint32_t pid;          /* or 0 for all */
    uint32_t first_stream; /* what it did in earlier ones does not count */
    bool *is_wanted;       /* for each stream of the whole trace; or NULL */
};

struct walk_piece {
    size_t first_segment;
    size_t end_segment;         /* TRACE_TO_ITS_END for none */
    struct families *families;  /* or NULL */
    bool has_company;           /* other walks run at the same time */
    _Atomic uint64_t *progress; /* gets a key that no later row's is below; may be NULL */
};

struct walk {
    struct tour tour;
    struct inquiry *inquiry;
    const struct walk_plan *plan;
    void *context; /* the plan's */
    struct row_queue queue;
    struct points *points;                      /* see points.h */
    const struct allocation_calls *allocations; /* see allocations.h */
    struct call_tracker *tracker;               /* see call_tracker.h */
    /* The present turn is this walk's to answer for. Past its piece it goes on only to finish the rows in its
     * queue. */
    bool owns_turn;

    const struct walk_focus *focus;
    struct walk_piece piece;
    struct trace *view;
    struct observer_calls calls;
    VECTOR(struct placed_module *) placements;
};

/* Fails the inquiry if it goes wrong. */
void walk_run(struct inquiry *inquiry, const struct walk_plan *plan, const struct walk_focus *focus,
              struct walk_piece piece);

static inline const struct position *walk_position(const struct walk *walk) {
    return &walk->tour.position;
}

/* Whether the present thread is one that -p asks about. Only a plan that sees forebears is shown others. */
bool walk_is_in_focus(const struct walk *walk);

/* Whether what happens at the present position is to be reported, by --from, --to and the walk's piece. */
bool walk_is_in_range(const struct walk *walk);

/* Which of the next `count` steps, from *first up to *end, begin within that. The step at --to does not. */
void walk_clip_to_range(const struct walk *walk, unsigned count, unsigned *first, unsigned *end);

/* The module of a group of code. */
struct placed_module walk_code_of(const struct code_group *group);

/* The running process, whose memory can be read only while it stands still. */
struct program walk_program(const struct walk *walk);

/* The present thread, at an event. NULL if it has yet to start, or has ended. */
const struct thread_state *walk_thread_state(const struct walk *walk);

/* The address of each instruction of a block, and then of its end. */
void walk_instructions_of(const struct walk *walk, const struct site *block,
                          uint64_t addresses[BLOCK_MAX_INSTRUCTIONS + 1]);

/* Ends the walk and the inquiry, with the last failure note. */
void walk_fail(struct walk *walk, enum inquiry_status status);
