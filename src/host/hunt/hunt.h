/* Records a command under chaos, several runs at a time, until one fails. A guide aims some of them. However
 * it ends, it leaves no process and no trace but that run's. */
#pragma once

#include "host/hunt/run.h"
#include "host/hunt/schedule.h"

/* The failing run's output, in its trace. */
#define KEPT_OUTPUT "output.txt"

struct hunt_options {
    struct run_plan plan;
    const char *output; /* or NULL */
    uint64_t first_seed;
    uint64_t runs;
    uint32_t jobs;
    const struct guide *guide; /* NULL if every run is left to chaos */
    bool minimizes;            /* which needs a guide */
};

struct hunt_result {
    uint64_t runs; /* that came to an end, with the one that failed */
    uint64_t aimed_runs;
    uint64_t nanoseconds;
    int interruption; /* a signal, or 0 */
    char *trace;      /* NULL unless a run failed; the caller's to free */
    struct run_outcome failure;
    struct schedule schedule; /* of the failure, if it was minimized; the caller's to free */
};

/* Returns 0, or having reported why the hunt could not go on, a status to exit with. */
int hunt_run(const struct hunt_options *options, struct hunt_result *result);

static inline double hunt_runs_per_second(const struct hunt_result *result) {
    return result->nanoseconds == 0 ? 0 : (double)result->runs * 1e9 / (double)result->nanoseconds;
}
