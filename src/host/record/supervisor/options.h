/* How a recording is to be made. */
#pragma once

#include <sys/types.h>

#include "core/base/cpu_levels.h"
#include "core/channel/aims.h"
#include "core/channel/tables.h"
#include "host/base/heap.h"

/* How much the flight recorder keeps. One of the first two is 0, or without it both. */
struct keep_limit {
    uint64_t bytes;
    uint64_t time;
    uint64_t snapshot_interval; /* or 0 */
};

static inline bool keep_is_limited(struct keep_limit limit) {
    return limit.bytes != 0 || limit.time != 0;
}

struct recording_options {
    char **command; /* or NULL, to attach */
    pid_t attach_to;
    uint64_t duration;      /* of an attached recording; or 0 */
    const char *output;     /* or NULL */
    int print_descriptor;   /* gets the trace's path; or -1 */
    int message_descriptor; /* where our messages go once the program has started; or -1 for its stderr */
    VECTOR(char *) environment;
    bool waits_for_all;
    bool keeps_only_failure;
    bool avoids_snapshots; /* any that it can do without */
    struct keep_limit keep;
    /* Even where the file system could share their blocks. */
    bool copies_files;
    bool copies_reads;
    uint32_t runtime_options; /* enum record_option */
    uint32_t shown_cores;     /* or 0 */
    enum cpu_level cpu_level;
    uint64_t time_slice;
    /* These two are for chaos scheduling. A time-out leaves the processes halted, for the caller to kill. */
    uint64_t seed;
    uint64_t time_limit; /* or 0 */
    /* Both are NULL unless the run is aimed. The second is filled in as it ends. */
    const struct aim_plan *aims;
    struct aim_log *aim_log;
    void (*tell_of_failure)(const char *trace, bool is_latest); /* once the trace is complete; may be NULL */
};
