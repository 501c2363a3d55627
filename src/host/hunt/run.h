/* One run of a hunt: a process of its own records the command under chaos, judges it, and leaves none of its
 * processes behind. */
#pragma once

#include <regex.h>
#include <signal.h>

#include "host/record/recording.h"

/* What a run leaves in its directory. All but the trace are there even if it was refused. */
#define RUN_TRACE "trace"
#define RUN_OUTPUT "output"     /* the program's stdout and stderr */
#define RUN_MESSAGES "messages" /* the recorder's own */

enum run_verdict {
    RUN_LOST, /* the recorder never said */
    RUN_REFUSED,
    RUN_UNRECORDED, /* its trace is incomplete */
    RUN_PASSED,
    RUN_EXITED,
    RUN_SIGNALLED,
    RUN_TIMED_OUT,
    RUN_MATCHED,
};

struct run_outcome {
    uint64_t seed;
    enum run_verdict verdict;
    int status;          /* as in struct recording_result */
    uint64_t line_start; /* where in the output the line that matched begins */
    uint64_t duration;
    bool is_deadlocked; /* it was timed out early */
    bool is_aimed;
};

struct run_plan {
    struct recording_options recording;
    VECTOR(regex_t) patterns; /* of lines that mean failure */
    sigset_t signal_mask;     /* that the command is to start with */
};

/* Starts the run with outcome->seed, in a new `directory`. The outcome must be in shared memory, and is
 * complete once the process has ended. Returns -1 on failure. */
pid_t run_start(const struct run_plan *plan, const char *directory, struct run_outcome *outcome);

/* Waits until the run can be killed and leave nothing but its directory. That is soon after it starts. */
void run_await_killable(pid_t pid, const char *directory);

/* For a child of `hunt`: removes a run's directory, and if the hunt is gone the one that its runs shared. */
void run_remove(const char *directory, pid_t hunt);

static inline bool run_is_failure(enum run_verdict verdict) {
    return verdict > RUN_PASSED;
}
