/* Adds what a mapping holds to the open event. */
#pragma once

#include "guest/recorder/memory/mappings.h"
#include "guest/recorder/memory/sparse_search.h"

/* Records all that can be read through `part` of a mapping. */
void contents_record(const struct mapping *part);

/* The same for a mapping that has just been made. Given the descriptor of its file, it skips the holes. */
#define NO_SPARSE_FILE (-1)
void contents_record_new(const struct mapping *part, int sparse_file);

/* Visits the pages of a mapping that its description does not account for, and makes them readable meanwhile.
 * Calls go between residency_open and residency_close. */
void contents_visit_own(const struct mapping *entry, range_visitor *visit);

/* Records those. */
void contents_record_own(const struct mapping *entry);

/* After the kernel may have filled a range for writing, as it does when it locks one. A private view of an
 * object then has pages of its own, though nothing was written. */
void contents_record_filled(uint64_t start, uint64_t end);
