/* The terminals that a recording began with, which a program may reach by other names than it was given. */
#pragma once

#include <stdint.h>

/* What is printed on the controlling terminal, if that is neither stdout nor stderr, is a third stream. */
#define OUTPUT_STREAMS 3

struct terminals {
    uint64_t devices[OUTPUT_STREAMS]; /* the st_rdev of each stream's terminal, or 0 */
    uint64_t file_system; /* the st_dev of the pseudo-terminals, whose numbers mean nothing in another */
};
