/* A trace being replayed: the address spaces that exist at this point, and the order in which their events
 * come. */
#pragma once

#include "host/replay/autopilot.h"
#include "host/replay/objects.h"
#include "host/replay/replica.h"

struct stable_region {
    struct file_hash file;
    uint64_t start;
    uint64_t end;
    uint64_t offset;
};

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

/* Gets what the program writes to stream 1 or 2. `is_start` marks the first bytes of each write. */
typedef void output_sink(void *context, const struct event_record *event, int stream, const uint8_t *bytes,
                         size_t size, bool is_start);

struct replay {
    struct trace *trace;
    struct engine engine;
    VECTOR(struct replica *) replicas;
    size_t streams_passed; /* those before this have begun, or begin with a fork */
    bool *is_wanted;       /* for each stream; NULL for all */
    struct crew *crew;     /* that shares the work; or NULL */
    struct replica *kept;  /* stays when its stream ends */
    struct replica *last;  /* goes on while order does not matter, which saves switching */

    VECTOR(struct shared_object) objects;
    VECTOR(struct stable_region) regions;
    bool can_go_back;                              /* so nothing that was learnt or made is dropped */
    VECTOR(struct found_fingerprint) fingerprints; /* by event */

    struct near_miss near_miss;

    bool shows_progress;
    output_sink *sink; /* or NULL */
    void *sink_context;
};

/* The next event, its replica, and the number of the first event elsewhere that must not be overtaken. */
struct turn {
    struct replica *replica;
    const struct event_record *event; /* NULL at the end of the trace */
    uint64_t horizon;
};

/* The caller closes it, even after a failure. */
bool replay_open(struct replay *replay, struct trace *trace);
void replay_close(struct replay *replay);

bool replay_next_turn(struct replay *replay, struct turn *turn);

bool replay_wants(const struct replay *replay, const struct trace_stream *stream);

/* Whether an event prints something, or maps memory that others may share. */
bool replay_event_reaches_out(const struct event_record *event);

/* An output_sink whose context is a struct echo_options. */
void replay_echo(void *context, const struct event_record *event, int stream, const uint8_t *bytes,
                 size_t size, bool is_start);

/* Notes a divergence on the way to an event, with the thread at `pc`, and returns false. */
bool replay_diverged(const struct event_record *event, uint64_t pc, const char *format, ...) PRINTF_LIKE(3);
