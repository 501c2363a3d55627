/* Shows a question the Python that a replay runs, as sys.settrace would have. The question is shown each code
 * object as it first runs, and marks the units that it wants to see. The rest run at nearly full speed. */
#pragma once

#include "host/ask/python/full_names.h"
#include "host/ask/python/loop.h"
#include "host/ask/python/recipes.h"
#include "host/ask/python/still_memory.h"
#include "host/languages/python_flow.h"

struct tracer;

/* A code object of one process. */
struct traced_code {
    uint64_t address;
    struct python_code code;
    uint16_t *spots;             /* NULL until tracer_spots */
    void *data;                  /* the question's */
    struct python_slots *slots;  /* NULL until tracer_slots */
    const struct place **places; /* NULL until tracer_describe, which keeps one for each unit */
    bool is_gone;
    uint32_t layout; /* in which its keys are known */
    VECTOR(uint64_t) keys;
};

/* A thread is about to run a marked unit. Memory can be read if the mark is MARK_LIVE; and with
 * MARK_COLLECTED, what the unit's recipe has asked for. */
struct bytecode_hit {
    struct traced_code *code;
    uint32_t unit;
    uint64_t frame;
    uint16_t spots; /* SPOT_ENTRY only if the frame does begin */
    /* The lines that begin here, or 0, if all leaders are marked. The first ran as half of a pair. */
    uint32_t lines[2];
    void **frame_data; /* the question's, for whichever frame is at this address */
};

struct tracing {
    struct loop_needs needs;
    /* Any may be NULL. */
    void (*meet)(struct tracer *tracer, struct traced_code *code);
    void (*hit)(struct tracer *tracer, const struct bytecode_hit *hit);
    /* For a unit with MARK_COLLECTED. The process stands still. */
    void (*plan)(struct tracer *tracer, struct traced_code *code, uint32_t unit, struct recipe *recipe);
    void (*traceback)(struct tracer *tracer);
    item_visitor *end_frame; /* gets the tracer and each `frame_data`, as their process ends */
    void (*finish)(struct tracer *tracer);
    /* `observes`, `after_run`, `lone_instruction` and `end_thread` may be set. See tracer_of. */
    struct observer_calls calls;
    bool ignores_order;
};

struct tracer {
    const struct tracing *tracing;
    void *context;
    struct walk *walk;
    struct python *python; /* of the present hit, as are these */
    const struct registers *registers;

    struct still_memory memory;
    VECTOR(struct loop *) loops;
    struct table spaces;
    struct traced_space *space;
    struct pool pool;
    struct full_names full_names; /* for 3.10 */
};

/* Whether the question is not --native, and the trace has a CPython. */
bool tracer_is_wanted(const struct inquiry *inquiry);

/* Says that --native would tell of other code, if the trace has any of the user's own. */
void tracer_note_native(struct inquiry *inquiry);

/* Replays. Returns whether any CPython could be followed. Parts go to `take_part`, which may be NULL. */
bool tracer_run(struct inquiry *inquiry, const struct tracing *tracing, void *context,
                void (*take_part)(void *context, const void *bytes, size_t size));
void tracer_send_part(struct tracer *tracer, const void *bytes, size_t size);

static inline struct tracer *tracer_of(void *walk) {
    return ((struct walk *)walk)->context;
}

/* Whether what happens now is to be reported. */
bool tracer_is_in_range(const struct tracer *tracer);

/* The rest need a live hit. */

/* NULL if it is no code object. */
struct traced_code *tracer_code(struct tracer *tracer, uint64_t address);
const uint16_t *tracer_spots(struct tracer *tracer, struct traced_code *code);
const struct python_slots *tracer_slots(struct tracer *tracer, struct traced_code *code);
void tracer_mark(struct tracer *tracer, struct traced_code *code, uint32_t unit, enum key_mark mark);
void tracer_mark_spots(struct tracer *tracer, struct traced_code *code, unsigned spots, enum key_mark mark);

/* As python_describe_frame, but quicker. */
struct frame tracer_describe(struct tracer *tracer, uint64_t frame, uint32_t unit);
