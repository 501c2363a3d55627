/* Describes the mappings of a running process for the runtime, and brings their files into the trace. */
#pragma once

#include "core/channel/adoption.h"
#include "host/record/attach/freezing.h"
#include "host/record/session.h"

struct memory_survey {
    VECTOR(struct adopted_mapping) mappings;
    size_t vdso; /* an index; that mapping has no file yet */
};

/* Copying and scanning can take seconds, so this does it while the process still runs. */
void memory_survey_store_files(struct session *session, pid_t pid);

/* The caller frees the mappings, even after a failure. */
bool memory_survey_take(struct session *session, const struct frozen_process *process,
                        struct memory_survey *survey);
