/* Mappings that grow downwards when the program touches what is below them, with no syscall to tell of it.
 * The trace maps the whole gap below each in advance, since replay may have more memory than the program had.
 * The map here learns of growth when it matters.
 *
 * The first stack needs none of this as a rule, as its entry covers all that it could grow into. */
#pragma once

#include "guest/recorder/memory/mappings.h"

/* Until this is called, the others cost nothing. */
void growth_start_watching(void);

/* Extends the entries to where their mappings now begin. The map must be up to date in all else. */
void growth_catch_up(void);

/* After a change within a range: adds to the open event the gaps that it bears on. */
void growth_record_gaps(uint64_t start, uint64_t end);

/* Where an entry's memory begins, which for the first stack is above where the entry does. */
uint64_t growth_real_start(const struct mapping *entry);
