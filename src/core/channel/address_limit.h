/* A limit on address space that a program sets is raised by what the recorder reserves, so that the program
 * has as much as it asked for. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>

#include "core/channel/layout.h"

static inline rlim_t address_limit_raised(rlim_t limit) {
    return limit > RLIM_INFINITY - RESERVED_BYTES ? RLIM_INFINITY : limit + RESERVED_BYTES;
}

/* A limit that is too low to have been raised is left as it is. */
static inline rlim_t address_limit_lowered(rlim_t limit) {
    return limit != RLIM_INFINITY && limit >= RESERVED_BYTES ? limit - RESERVED_BYTES : limit;
}
