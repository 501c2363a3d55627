/* A row of the table says what a call writes and whether it may block. Where that is not enough, it names
 * functions that do the rest. */
#pragma once

#include "guest/recorder/syscalls/call.h"

#define MAX_ROW_OUTPUTS 4

enum output_kind {
    OUTPUT_NONE,
    OUTPUT_FIXED,
    OUTPUT_ARRAY,
    OUTPUT_RESULT,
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

enum call_mode { MODE_UNKNOWN, QUICK, MAY_BLOCK, BY_COMPARISON };

struct syscall_row {
    uint8_t mode;
    struct output outputs[MAX_ROW_OUTPUTS];
    /* Sets the result, by call_perform or otherwise. No event is open. */
    void (*perform)(struct call *call);
    /* Adds effects to the event of a call that was not restarted. */
    void (*record)(struct call *call);
};
