/* Finds out whether this machine can record and replay, by trying each thing that they need. */
#pragma once

#include "host/base/heap.h"

enum verdict {
    VERDICT_OK,
    VERDICT_WARNING, /* recording and replay work, but less well */
    VERDICT_FAILED,
};

#define FINDING_BYTES 1024

struct finding {
    enum verdict verdict;
    char detail[FINDING_BYTES];
};

struct check {
    const char *name;
    /* Runs in a process of its own, which it may spoil. Either way it describes what it found: on success
     * with check_passes, and otherwise with `failure`. */
    bool (*probe)(void);
    enum verdict if_it_fails;
    const char *remedy;
};

/* Ends with {0}. */
extern const struct check checks[];

struct finding check_run(const struct check *check);
