/* Calls that change a file. It may be one of the recording's outputs, and it may be mapped. */
#pragma once

#include "guest/recorder/syscalls/call.h"

#define WHOLE_FILE (1UL << 62)

struct write_target {
    struct stat status; /* its mode is 0 for a bad descriptor */
    uint32_t tag;       /* if somebody maps it */
    bool may_block;
};

/* Finds out what a descriptor that is about to be written leads to, and sets the call's `output_stream`. */
void writes_inspect(struct call *call, uint64_t descriptor, struct write_target *target);

/* As its process ends, adds to the open event what another thread has printed and had no turn to record. */
void writes_end_thread(const struct thread *thread);
