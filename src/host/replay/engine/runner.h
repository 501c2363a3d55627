/* Runs one thread in a replay process, translating as it goes, for an exact number of steps or until
 * something stops it. The trap flag is kept among the thread's registers, and causes no traps. */
#pragma once

#include "host/replay/engine/engine.h"

struct thread_state {
    struct registers registers;
    struct xstate xstate;
};

enum verdict { VERDICT_NO, VERDICT_YES, VERDICT_FAILED };

/* The caller has put the batch, the search filter, the breakpoints and the watchpoints in the channel. */
struct run_plan {
    struct code_source source;
    enum watch_mode mode;
    const struct probe *probes;
    size_t probe_count;
    uint64_t step_limit;
    /* Decides about a state that has passed the search filter. NULL if there is no search. */
    enum verdict (*matches)(void *context);
    void *context;
};

enum run_outcome {
    RAN_TO_LIMIT,
    RAN_TO_EXIT,  /* an instruction that the cache does not run */
    RAN_TO_FAULT, /* the channel has its details */
    RAN_TO_NO_CODE,
    RAN_TO_MATCH,
    RAN_TO_BREAKPOINT,
    RAN_PAST_WATCH,     /* the last instruction may have touched something watched */
    RAN_PAST_TRAP_FLAG, /* the last instruction has set it */
    RAN_OUT_OF_BATCH,
    RAN_UNTIL_ASKED,
    RAN_INTO_FAILURE,
};

struct run_report {
    enum run_outcome outcome;
    enum exit_kind exit_kind;
    uint64_t steps;
};

struct run_report runner_run(struct engine *engine, struct stub_process *process, struct thread_state *thread,
                             const struct run_plan *plan);

/* Some stable code of the process's has gone, or is stable no longer. */
void runner_forget_regions(struct stub_process *process);
