/* The order in which an aimed run's threads went, as its log tells it. */
#pragma once

#include <jansson.h>

#include "host/base/heap.h"
#include "host/hunt/guide.h"

/* Where a thread stood. */
struct schedule_place {
    struct aim_visit visit;
    char *line; /* either may be NULL */
    char *function;
    bool is_split; /* it was between an instruction's load and its store */
};

/* One thread could have gone on, and another did. */
struct forced_switch {
    struct schedule_place held;
    struct schedule_place runner;
};

struct schedule {
    bool is_known;
    uint64_t runs; /* that it took to find */
    VECTOR(struct forced_switch) switches;
};

/* Gives a plan the steps that repeat a log, as far as they fit. */
void schedule_script(const struct aim_log *log, struct aim_plan *plan);

/* Finds the switches of a scripted run, and their places in its trace. */
void schedule_describe(struct schedule *schedule, const struct aim_plan *plan, const struct aim_log *log,
                       const struct guide *guide, const char *trace);

/* Each FILE:LINE at which a thread is held, once, and then NULL. The caller frees only the array. */
char **schedule_held_lines(const struct schedule *schedule);

void schedule_print(const struct schedule *schedule);
json_t *schedule_json(const struct schedule *schedule);
void schedule_free(struct schedule *schedule);
