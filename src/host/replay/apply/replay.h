/* A trace being replayed: the address spaces that exist at this point, and the order in which their events
 * come. */
#pragma once

#include "host/replay/apply/echo.h"
#include "host/replay/engine/replica.h"

/* How many instructions a thread had run when it matched a fingerprint. */
struct found_fingerprint {
    uint64_t event;
    uint64_t ticks;
};

/* What told the last false candidate for a fingerprint apart. */
struct near_miss {
    uint64_t event;
    bool is_in_page; /* and not on the stack */
    uint64_t address;
};

/* Each member has a line in states/state.c. */
struct replay {
    struct replica_common common;
    VECTOR(struct replica *) replicas;
    size_t streams_passed; /* those before this have begun, or begin with a fork */
    bool *is_wanted;       /* for each stream; NULL for all */
    struct replica *kept;  /* stays when its stream ends */
    struct replica *last;  /* goes on while order does not matter, which saves switching */

    bool can_go_back;                              /* so nothing that was learnt or made is dropped */
    VECTOR(struct found_fingerprint) fingerprints; /* by event */

    struct near_miss near_miss;

    /* Whether a program image is this replay's to run, when several share the work. NULL if all are. */
    bool (*claims)(void *context, const struct trace_stream *image);
    void *claim_context;

    bool keeps_order; /* of all events, even where that changes nothing */
    bool shows_progress;
    output_sink *sink; /* or NULL */
    void *sink_context;
};

/* The next event, its replica, and the number of the first event elsewhere that must not be overtaken. */
struct turn {
    struct replay *replay;
    struct replica *replica;
    const struct event_record *event; /* NULL at the end of the trace */
    uint64_t horizon;
};

/* The caller closes it, even after a failure. */
bool replay_open(struct replay *replay, struct trace *trace);
void replay_close(struct replay *replay);

bool replay_next_turn(struct replay *replay, struct turn *turn);

bool replay_wants(const struct replay *replay, const struct trace_stream *stream);

/* Called before an object is mapped, to free those that no longer are. */
void replay_sweep_objects(struct replay *replay, uint32_t id);

bool replay_event_prints(const struct event_record *event);

/* Whether it maps memory that others may share. */
bool replay_event_shares_memory(const struct event_record *event);

/* Notes a divergence on the way to an event, with the thread at `pc`, and returns false. */
bool replay_diverged(const struct replica *replica, const struct event_record *event, uint64_t pc,
                     const char *format, ...) PRINTF_LIKE(4);
