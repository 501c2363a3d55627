/* A debuggee that follows a script, with a clock of its own, so that costs can be asserted without timing. */
#pragma once

#include "core/base/sys.h"
#include "host/timeline/timeline.h"

#define FAKE_THREADS 3 /* their tids count from 1 */
#define FAKE_CHECKPOINT_BYTES (256 * KIB)

/* Some identical steps. Only a plain instruction may repeat. */
struct fake_step {
    uint64_t repeats;
    uint64_t cost; /* of each, in nanoseconds */
    uint32_t tid;
    uint64_t pc;      /* 0 if it is no instruction */
    uint64_t changes; /* an address, or 0 */
    uint64_t event;   /* the number of the one that it completes, or 0 */
    int signal;
    bool is_exec;
};

struct fake_state {
    size_t index; /* in the script */
    uint64_t repeats_done;
    struct moment moment;
    uint64_t ticks[FAKE_THREADS];
    uint64_t previous_instruction[FAKE_THREADS];
};

struct fake_saved_state {
    struct saved_state summary;
    struct thread_ticks threads[FAKE_THREADS];
    struct fake_state state;
    bool is_damaged;
};

struct debuggee {
    VECTOR(struct fake_step) script;
    struct fake_state state;
    uint64_t fails_at; /* a time that no run gets to, or 0 */
    bool refuses_saves;
    bool is_diverted;
    size_t checkpoints;
    VECTOR(struct fake_saved_state *) saved_states;
};

uint64_t fake_clock(void);

/* Has an earlier replay leave a saved state at this time, which is later than the last. */
struct fake_saved_state *fake_leave_state(struct debuggee *debuggee, uint64_t time);

/* Call it once the script is written. */
struct timeline *fake_open(struct debuggee *debuggee, struct timeline_options options);

/* Also checks that no checkpoint is left. */
void fake_close(struct debuggee *debuggee, struct timeline *timeline);
