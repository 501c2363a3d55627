/* A program's own seccomp filters. The runtime keeps a copy of each, to judge the program's calls by. The
 * kernel has them too, for listeners and for whatever runs unrecorded later, with a preface that lets the
 * runtime's calls through. */
#pragma once

#include "core/base/seccomp_filter.h"
#include "guest/recorder/base/thread.h"

/* A thread's filters, oldest first. Each is a step whose `k` is its length, and then its own steps. Children
 * share them, so they never change. */
struct thread_filters {
    const struct sock_filter *steps;
    uint32_t size; /* in bytes */
    bool is_strict;
};

THREAD_PART(struct thread_filters, filters_of);

/* Gives the caller a copy of the filters that it had before an exec. */
void seccomp_inherit(const void *steps, uint32_t size);

/* The verdict of the caller's filters. */
uint32_t seccomp_judge(const struct seccomp_data *data);
