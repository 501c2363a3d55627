/* Starts the recording of a new program image: snapshots it, and points it at the runtime. */
#pragma once

#include "host/process/proc_maps.h"
#include "host/record/supervisor/recorder.h"

#define CODE_SEGMENT_64 0x33

struct launched {
    uint32_t space;
    uint32_t executable; /* a file id */
    struct byte_buffer arguments;
    struct byte_buffer auxiliary_vector; /* only in a recording that takes snapshots */
};

static inline void launched_free(struct launched *launched) {
    free(launched->arguments.items);
    free(launched->auxiliary_vector.items);
}

/* `pid` is in a ptrace stop at its exec, and is left in one. If this fails, the program can run unrecorded.
 */
bool launching_start(struct recorder *recorder, pid_t pid, const struct inheritance *inherited,
                     const uint8_t *filters, struct launched *launched);

/* Whether a mapping is the kernel's own, and no part of the trace. */
bool launching_leaves_out(const struct proc_mapping *found);

/* The mapping as anonymous memory. A stack is made to reach as far as it could grow. */
struct mapping launching_plain_mapping(const struct proc_maps *maps, const struct proc_mapping *found);
