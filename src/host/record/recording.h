/* Runs a command under the recorder. */
#pragma once

#include "host/base/heap.h"

struct recording_options {
    char **command;
    const char *output;   /* or NULL */
    int print_descriptor; /* gets the trace's path; or -1 */
    VECTOR(char *) environment;
    bool waits_for_all;
    uint32_t runtime_options; /* enum record_option */
    uint32_t shown_cores;     /* or 0 */
    uint64_t time_slice;
};

/* Returns the status to exit with, or minus the signal to die of. */
int recording_run(const struct recording_options *options);
