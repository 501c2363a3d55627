/* Visits the moments of races, for their stacks and the names of their variables. */
#pragma once

#include "host/races/findings.h"
#include "host/races/variables.h"

enum { STACK_OF_EARLIER, STACK_OF_LATER, STACK_OF_ALLOCATION, STACKS_IN_A_SCENE };

struct scene {
    const struct race *race;
    struct frames stacks[STACKS_IN_A_SCENE];
    struct place tops[STACKS_IN_A_SCENE]; /* which their first frames may point to */
    struct variable variable;
};

/* Fills in all but `race`, in one sweep of each process. It fails the inquiry if that goes wrong. */
void scenes_visit(struct inquiry *inquiry, struct scene *scenes, size_t count);
void scene_free(struct scene *scene);
