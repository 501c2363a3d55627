/* Runs a command under the recorder. A process can do so once. */
#pragma once

#include "core/base/cpu_levels.h"
#include "host/base/heap.h"

struct recording_options {
    char **command;
    const char *output;     /* or NULL */
    int print_descriptor;   /* gets the trace's path; or -1 */
    int message_descriptor; /* where our messages go once the program has started; or -1 for its stderr */
    VECTOR(char *) environment;
    bool waits_for_all;
    bool keeps_only_failure;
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
