/* Adds a mapping, or what it holds, to the open event. */
#pragma once

#include "guest/recorder/memory/mappings.h"

/* Records that a mapping is there, with nothing written to it. */
void contents_describe(const struct mapping *mapping);

/* Records all that can be read through `part` of a mapping. */
void contents_record(const struct mapping *part);
