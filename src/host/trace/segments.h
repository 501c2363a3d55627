/* A recording that takes snapshots spreads its chunks over numbered files, so that the oldest can be dropped.
 * Segment 0 is the events file. If any may be dropped, it holds only what every other needs. */
#pragma once

#include "host/base/heap.h"

#define PAGES_FILE "pages"
#define SEGMENT_NAME_BYTES 24
#define MOST_SEGMENTS 256

struct segment_numbers {
    uint32_t *items;
    size_t count;
    size_t capacity;
};

void segment_name_of(uint32_t number, char name[SEGMENT_NAME_BYTES]);

/* In rising order, from 0, which is always listed. */
struct segment_numbers segments_list(int directory);
