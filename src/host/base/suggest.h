/* Finds what a mistyped word was meant to be. */
#pragma once

#include <stddef.h>

/* Begin with only `typed` set. */
struct suggestion {
    const char *typed;
    const char *best; /* NULL while no candidate has been close enough */
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);
