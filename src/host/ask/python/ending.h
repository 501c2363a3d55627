/* How a process's Python ended. By the time that it exits no frame is left, so this takes a replay to find.
 *
 * An exception is a failure if nothing caught it. So is one that left the program's own code for a library
 * that then printed its line, as a test runner or a thread's start does. */
#pragma once

#include "host/ask/engine/visit.h"

#define MOST_CHAINED 4

/* An exception's first raising: a thread is about to add the first frame to its traceback. */
struct python_raising {
    struct moment_name moment; /* has no pid if there is none */
    uint32_t tid;
};

struct python_ending {
    /* The failure, and then what was being handled when each was raised. */
    struct python_raising chain[MOST_CHAINED];
    struct python_raising in_own_frame; /* as it reaches the program's own code; or else as the first */
    bool is_exit;                       /* it is a SystemExit */
    bool is_uncaught;
    struct python_raising last_return; /* of a module of the program's own */
    bool has_threads;
};

/* With `wanted`, the failure is whichever exception reached a frame at that moment. `tells_others` notes the
 * failures that were not chosen. It ends the visit's session. Returns false if the inquiry has failed. */
bool python_ending_find(struct visit *visit, uint32_t pid, const struct moment_name *wanted,
                        bool tells_others, struct python_ending *ending);

/* As visit_open and interpreted_open. But without --at, a visit that finds the interpreter finished goes back
 * to the failure, or else to the last line of the program. */
bool python_visit_open(struct visit *visit, struct inquiry *inquiry);

/* As visit_move and interpreted_open. */
bool python_visit_move(struct visit *visit, struct moment_name moment, uint32_t tid);
