/* Finds the pages of the program that may hold something, without touching those that do not. */
#pragma once

#include "guest/recorder/base/runtime.h"
#include "guest/recorder/memory/sparse_search.h"

enum residency_extent {
    WRITTEN_EVER,
    WRITTEN_LATELY, /* since the last event, at least */
};

/* The next two go between these. The first returns the descriptor of pagemap, or an error. */
long residency_open(void);
void residency_close(void);

/* Visits, in order, at least every writable page that the program has written to. */
void residency_visit_writable(enum residency_extent extent, range_visitor *visit);

/* The same for one private mapping, whatever its protection. */
void residency_visit_private(const struct mapping *entry, range_visitor *visit);

/* Visits the pages of sparse shared memory that any process has used, some of them perhaps twice. */
void residency_visit_shared(const struct mapping *part, range_visitor *visit);
