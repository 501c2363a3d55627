/* A row of the table says what a call writes and whether it may block. Where that is not enough, it names
 * functions that do the rest. */
#pragma once

#include "guest/recorder/syscalls/call.h"
#include "guest/recorder/turns/turn.h"

#define MAX_ROW_OUTPUTS 4

enum output_kind {
    OUTPUT_NONE,
    OUTPUT_FIXED,
    OUTPUT_ARRAY,
    OUTPUT_RESULT,
    OUTPUT_WITHIN_RESULT,
    OUTPUT_SIZED,
    OUTPUT_VECTOR,
    OUTPUT_BITS
};

struct output {
    uint8_t kind;
    uint8_t pointer; /* the numbers of arguments */
    uint8_t count;
    uint16_t unit;
};

enum call_mode {
    MODE_UNKNOWN,
    QUICK,
    MAY_BLOCK,
    /* Nearly always quick, but it can wait for a file server or a peer, which may be one of those who need
     * the token. It keeps the token if there are none. */
    MAY_STALL,
    BY_COMPARISON,
};

/* Whether the calling thread is to give up the token for a call of this mode. */
static inline bool mode_may_block(enum call_mode mode) {
    return mode == MAY_BLOCK || (mode == MAY_STALL && turn_is_shared());
}

struct syscall_row {
    uint8_t mode;
    struct output outputs[MAX_ROW_OUTPUTS];
    /* Sets the result, by call_perform or otherwise. No event is open. */
    void (*perform)(struct call *call);
    /* Adds effects to the event of a call that was not restarted. */
    void (*record)(struct call *call);
};
