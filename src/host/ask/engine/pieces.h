/* Divides a question's work into pieces, and has them walked on every core. The rows come out as one walk
 * would give them, and as soon as all before them are known. */
#pragma once

#include "host/ask/engine/walk.h"

/* Workers are forks, so a walk reaches the verb's own state only through the rows and parts that it adds. */
void pieces_walk(struct inquiry *inquiry, const struct walk_plan *plan);
