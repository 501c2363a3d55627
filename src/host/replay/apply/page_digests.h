/* Compares a replica's memory with the page digests of its stream. */
#pragma once

#include "host/replay/engine/replica.h"

/* Takes in an event's records of one type. Doing so twice does no harm. */
void page_digests_learn(struct replica *replica, const struct event_record *event, enum record_type type);

/* The pages that have differed before, and so are compared first. Begin with zeros. */
struct suspects {
    size_t count;
    size_t indexes[MAX_SUSPECTS]; /* in the replica's pages; the latest is first */
};

/* If a page differs, it becomes the first suspect. Those that `event` describes are compared before the rest.
 */
enum verdict page_digests_match(struct replica *replica, uint64_t event, struct suspects *suspects);

/* Finds a line of a page that differs. The short hashes may not show one. */
bool page_digests_find_line(const struct replica *replica, size_t index, struct suspect_line *line);

/* Says in words where a page differs. The text lasts until the next call. */
const char *page_digests_describe(const struct replica *replica, size_t index);
