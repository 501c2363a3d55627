/* The places at which an interpreter lets another of its threads run. A hunt cannot learn an interpreted
 * program's conflicts from machine code, so it aims at all of those places instead. */
#pragma once

#include "host/aim/lesson.h"
#include "host/replay/observe/hooks.h"
#include "host/symbols/modules.h"

/* For code that a replay has just met. If it is CPython's, this notes those places in the lesson, and returns
 * true. */
bool interpreters_meet(struct lesson *lesson, struct hooks *hooks, const struct code_group *group,
                       struct placed_module code);
