/* Finds the pages of the program that may hold something, without touching those that do not. */
#pragma once

#include "guest/recorder/base/runtime.h"
#include "guest/recorder/memory/sparse_search.h"

/* Visits at least every writable page that the program has written to. */
void residency_visit_writable(range_visitor *visit);

/* The same for one private mapping, whatever its protection. Calls go between the other two. */
void residency_open(void);
void residency_visit_private(const struct mapping *entry, range_visitor *visit);
void residency_close(void);

/* Visits the pages of sparse shared memory that any process has used, some of them perhaps twice. */
void residency_visit_shared(const struct mapping *part, range_visitor *visit);

/* Roughly how much memory of its own the program has in use, or 0 if that cannot be found. */
uint64_t residency_private_bytes(void);
