/* Which of the threads that wait at aims goes next, by the plan's order. */
#pragma once

#include "guest/recorder/policy/mix.h"

/* Stands for an aim, in the runner of a thread that is about to end its process. */
#define AT_EXIT MAX_AIMS

/* The runners of the threads that wait in one group. */
struct waiters {
    uint32_t count;
    uint16_t places[MAX_RUNNERS];
};

/* There must be one at least. `thread_count` is how many the program has made. */
struct runner *choice_make(struct gathering *gathering, const struct waiters *waiters, uint32_t thread_count);
