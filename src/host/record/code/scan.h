/* Finds the sites in an executable file. A match of bytes is a site only where decoding a whole function from
 * its start lands on it, since code holds tables, and long instructions hold anything. */
#pragma once

#include "core/channel/sites.h"
#include "host/base/heap.h"

/* Changes whenever a scan could give different results, since results are cached. */
#define SCAN_VERSION 5

struct scan {
    VECTOR(struct site) sites; /* sorted by offset */
    bool may_hide_cpuid;
    bool may_hide_rdtsc;
    bool may_use_vsyscall; /* it has an address in that page as a constant */
};

/* The caller frees the sites. */
struct scan scan_file(const uint8_t *file, size_t size);
