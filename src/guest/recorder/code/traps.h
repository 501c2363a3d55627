/* A trap makes an instruction fault that otherwise would not, so that the runtime can stand in for it. */
#pragma once

#include "guest/recorder/memory/mappings.h"

void traps_add(const struct mapping *mapping);

/* The site at `pc`, if a trap has been put there. */
const struct site *traps_site_at(uint64_t pc);

void traps_restate(void);
void traps_remove_all(void);
