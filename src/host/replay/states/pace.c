#include "host/replay/states/pace.h"

#define SHORTEST_GAP SECOND
#define SHORTEST_LAST_GAP (300 * MILLISECOND)
/* To read, hash, compress and write a page that is new. */
#define NEW_PAGE_COST (10 * MICROSECOND)

void pace_add(struct pace *pace, uint64_t duration) {
    pace->depth += duration;
    pace->run += duration;
    pace->lead += duration;
}

bool pace_should_look(const struct pace *pace, bool is_end) {
    return pace->depth >= PACE_SHORTEST_REPLAY &&
           pace->lead >= (is_end ? SHORTEST_LAST_GAP : max_u64(SHORTEST_GAP, pace->next_look));
}

bool pace_allows(struct pace *pace, uint64_t pages, bool is_end) {
    uint64_t old_pages = min_u64(pages, pace->last_pages);
    uint64_t forecast = (old_pages == 0 ? 0 : pace->last_cost / pace->last_pages * old_pages) +
                        (pages - old_pages) * NEW_PAGE_COST;
    uint64_t needed = PACE_RUN_PER_SAVE * forecast;
    /* A replay that is still growing is not measured at every turn. */
    pace->next_look = max_u64(needed, pace->lead + SHORTEST_GAP / 4);
    return (is_end ? pace->run : pace->lead) >= needed;
}

void pace_note_saved(struct pace *pace, uint64_t pages, uint64_t cost) {
    pace->lead = pace->next_look = 0;
    pace->last_cost = cost;
    pace->last_pages = pages;
}
