/* Finds the pages of the program that may hold something, without touching those that do not. */
#pragma once

#include "guest/recorder/base/runtime.h"
#include "guest/recorder/memory/sparse_search.h"

/* Visits at least every writable page that the program has written to. */
void residency_visit_writable(range_visitor *visit);

/* The same for one mapping, whatever its protection. Calls go between the other two. */
void residency_open(void);
void residency_visit_mapping(const struct mapping *entry, range_visitor *visit);
void residency_close(void);

/* Visits the pages of a shared mapping that are in memory, whichever process put them there. */
void residency_visit_cached(uint64_t start, uint64_t end, range_visitor *visit);

/* Roughly how much memory of its own the program has in use, or 0 if that cannot be found. */
uint64_t residency_private_bytes(void);

/* Whether nothing is swapped out, so that a page of shared memory which is not in memory is a hole. */
bool residency_is_complete(void);
