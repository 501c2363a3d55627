/* The terminals that a recording began with, which a program may reach by other names than it was given. */
#pragma once

#include "core/format/records.h"

struct terminals {
    uint64_t devices[OUTPUT_STREAMS]; /* the st_rdev of each stream that is a device, or 0 */
    uint64_t file_system; /* the st_dev of the pseudo-terminals, whose numbers mean nothing in another */
};
