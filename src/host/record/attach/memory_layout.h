/* Describes the mappings of a running process for the runtime, and brings their files into the trace. */
#pragma once

#include "core/channel/adoption.h"
#include "host/record/attach/freezing.h"
#include "host/record/supervisor/recorder.h"

struct memory_layout {
    VECTOR(struct adopted_mapping) mappings;
    size_t vdso; /* an index; that mapping has no file yet */
};

/* Copying and scanning can take seconds, so this does it while the process still runs. */
void memory_layout_store_files(struct recorder *recorder, pid_t pid);

/* The caller frees the mappings, even after a failure. */
bool memory_layout_describe(struct recorder *recorder, const struct frozen_process *process,
                            struct memory_layout *layout);
