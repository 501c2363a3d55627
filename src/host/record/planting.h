/* Starts the recording of a new program image: snapshots it, and points it at the runtime. */
#pragma once

#include "host/process/proc_maps.h"
#include "host/record/session.h"

#define CODE_SEGMENT_64 0x33

struct planted {
    uint32_t space;
    uint32_t executable; /* a file id */
    struct byte_buffer arguments;
    struct byte_buffer auxiliary_vector; /* only in a recording that takes snapshots */
};

static inline void planted_free(struct planted *planted) {
    free(planted->arguments.items);
    free(planted->auxiliary_vector.items);
}

/* `pid` is in a ptrace stop at its exec, and stays there. If this fails, the process is as it was. */
bool planting_start_image(struct session *session, pid_t pid, const struct inheritance *inherited,
                          struct planted *planted);

/* Whether a mapping is the kernel's own, and no part of the trace. */
bool planting_leaves_out(const struct proc_mapping *found);

/* The mapping as anonymous memory. A stack is made to reach as far as it could grow. */
struct mapping planting_plain_mapping(const struct proc_maps *maps, const struct proc_mapping *found);
