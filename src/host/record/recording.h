/* Runs a command under the recorder, or attaches it to a process. A process can do so once. */
#pragma once

#include "core/base/cpu_levels.h"
#include "host/base/heap.h"

/* How much the flight recorder keeps. One of the first two is 0, or without it both. */
struct window_limit {
    uint64_t bytes;
    uint64_t time;
    uint64_t snapshot_interval; /* or 0 */
};

static inline bool window_is_limited(struct window_limit limit) {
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
    struct window_limit window;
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
};

enum recording_end { RECORDING_REFUSED, RECORDING_ENDED, RECORDING_TIMED_OUT };

struct recording_result {
    enum recording_end end;
    int status; /* the program's code or minus its signal; after a refusal, which is reported, our own code */
    bool is_complete;
};

struct recording_options recording_defaults(void);

struct recording_result recording_run(const struct recording_options *options);
