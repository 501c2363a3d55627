/* Reads the log, and shows an observer what is in it. A doctored trace's code can write anything there, at
 * any time.
 */
#pragma once

#include "host/replay/observe/sightings.h"

/* Begin with the first four members set. */
struct log_reader {
    struct replay_channel *channel;
    const struct observer_calls *calls;
    void *context;
    struct position *position;
    bool is_shown; /* otherwise only the position is kept up */
    VECTOR(struct site *) sites;
    size_t hook_count;
    unsigned half;     /* that the process writes to */
    size_t full_bytes; /* in the other, and not yet read */
    /* Steps are counted from the start of the run, and an event before that is at a negative count. */
    int64_t event_steps;
    uint64_t block_end;   /* the steps once the last block has run */
    struct site *block;   /* that block, or NULL */
    uint64_t next_hit[2]; /* the steps from which a hook's hit, and a watchpoint's, is no repetition */
    bool has_failed;
};

void log_reader_open(struct log_reader *reader, bool has_trail);
void log_reader_close(struct log_reader *reader);

/* Returns the site's tag, or 0 if the observer does not want it. */
uint32_t log_reader_add_site(struct log_reader *reader, struct code_group *group,
                             const struct trail_site *code);

/* The process must be stopped for these three. `steps` are those that the run has made so far. */
void log_reader_note_resumption(struct log_reader *reader, uint64_t steps);
void log_reader_catch_up(struct log_reader *reader);
void log_reader_finish_run(struct log_reader *reader, uint64_t steps);

/* Shows a hit at the present position, unless it has been shown. */
void log_reader_show_hit(struct log_reader *reader, const struct hit *hit, uint64_t steps);

bool log_reader_is_empty(const struct log_reader *reader);

/* Gives the process an empty half. The full one can be read while it runs. */
void log_reader_turn(struct log_reader *reader);
void log_reader_read_full(struct log_reader *reader);

/* Reads from what a hit's plan collected. Returns how many bytes there were. */
size_t hit_read(const struct hit *hit, uint64_t address, void *bytes, size_t size);

/* The same, but quick if reads come much in the order of the collecting. *near begins as 0. */
size_t hit_read_near(const struct hit *hit, size_t *near, uint64_t address, void *bytes, size_t size);
