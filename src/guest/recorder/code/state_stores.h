/* Stands in for xsave and the other instructions that store the x87 and vector registers. Replay normalises
 * what they store in the same way, so they need no event. */
#pragma once

#include "core/base/registers.h"
#include "core/channel/sites.h"

/* Leaves rip alone. Returns false if the instruction faults. */
bool state_stores_run(struct registers *registers, const struct site *site);
