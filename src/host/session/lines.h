/* Goes over a source line that holds a loop, in one movement rather than a step at a time. */
#pragma once

#include "host/session/trap_set.h"

struct session;

/* Some consecutive instructions, and the function that they are in. */
struct line_code {
    uint64_t start, end;
    uint64_t function_start, function_end;
};

/* The thread is within the line's code, past its first instruction. This goes back some way, perhaps none,
 * over a stretch in which its frame stays there and nothing hits a trap. Success is STOPPED_AT_GOAL. */
struct run_result session_skip_back_in_line(struct session *session, const struct trap_set *traps,
                                            uint32_t tid, struct line_code line);

/* The thread is in one of a line's pieces, which are all that one function has of it. This goes forwards some
 * way, perhaps none, over a stretch in which its frame stays in them and nothing hits a trap. It runs through
 * calls, and success is STOPPED_AT_GOAL. */
struct run_result session_skip_forwards_in_line(struct session *session, const struct trap_set *traps,
                                                uint32_t tid, const struct line_code *pieces, size_t count);
