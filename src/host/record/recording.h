/* Runs a command under the recorder, or attaches it to a process. A process can do so once. */
#pragma once

#include "host/record/supervisor/options.h"

enum recording_end { RECORDING_REFUSED, RECORDING_ENDED, RECORDING_TIMED_OUT };

struct recording_result {
    enum recording_end end;
    int status; /* the program's code or minus its signal; after a refusal, which is reported, our own code */
    bool is_complete;
    bool is_deadlocked; /* it was timed out early, as it could never have gone on */
};

struct recording_options recording_defaults(void);

struct recording_result recording_run(const struct recording_options *options);
