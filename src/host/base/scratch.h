/* A private temporary directory that is removed however this process ends, SIGKILL included. */
#pragma once

#include <sys/types.h>

#include "host/base/heap.h"

/* All zeros is one that was never opened. */
struct scratch {
    char *path; /* absolute */
    int directory;
    pid_t sweeper; /* a child, which removes it once `lifeline` has been closed */
    int lifeline;
};

bool scratch_open(struct scratch *scratch);
void scratch_close(struct scratch *scratch);
