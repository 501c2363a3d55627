#include "host/record/supervisor/snapshot_pace.h"

#include "core/base/sys.h"
#include "host/trace/segments.h"

#define FIRST_WORK (4 * SECOND)
#define SHORTEST_INTERVAL (1500 * MILLISECOND)
#define MOST_EARLY_ENDS 32
#define MOST_REGULAR (MOST_SEGMENTS - MOST_EARLY_ENDS - 3)
/* An interval is this many times all the work so far, over the number of segments that are left. */
#define INTERVAL_GROWTH 6

/* To copy, hash and compress a page, and for the fault that the program then takes on it. */
#define PAGE_COST (10 * MICROSECOND)
#define PROCESS_COST (2 * MILLISECOND)
#define WORK_PER_COST 50
/* A process that is ending waits for its own snapshot. */
#define LONGEST_END (2 * SECOND)

/* Snapshots may add this much, a share of the events' size, and a little for each second of work. */
#define FREE_BYTES (16 * MIB)
#define EVENTS_PER_SNAPSHOT_BYTE 2
#define NANOSECONDS_PER_BYTE 10000
#define USUAL_COMPRESSION 2
#define DISK_MARGIN (256 * MIB)
/* The ledger lists every page, and is read whenever the trace is opened. */
#define MOST_COVERED_BYTES (16 * GIB)

bool snapshot_pace_has_segments(const struct snapshot_pace *pace, enum pace_occasion occasion) {
    switch (occasion) {
    case PACE_REGULAR:
        return pace->epoch_count - pace->early_count < MOST_REGULAR;
    case PACE_END_OF_OTHER:
        return pace->early_count < MOST_EARLY_ENDS;
    default:
        return pace->epoch_count < MOST_SEGMENTS - 2;
    }
}

bool snapshot_pace_is_due(const struct snapshot_pace *pace, uint64_t work, enum pace_occasion occasion) {
    if (work < FIRST_WORK || !snapshot_pace_has_segments(pace, occasion)) {
        return false;
    }
    if (occasion != PACE_REGULAR) {
        return true;
    }
    const uint64_t left = MOST_REGULAR - (pace->epoch_count - pace->early_count);
    uint64_t interval = max_u64(SHORTEST_INTERVAL, pace->last_work / left * INTERVAL_GROWTH);
    /* Whatever cost the last epoch a snapshot will probably cost the next one too. */
    interval = pace->has_lost_last ? max_u64(interval, 2 * pace->last_interval) : interval;
    return work >= pace->last_work + interval;
}

static uint64_t cost_of(uint64_t process_count, uint64_t bytes) {
    return process_count * PROCESS_COST + bytes / PAGE_BYTES * PAGE_COST;
}

/* Only the first snapshot of a page adds to the trace. */
static uint64_t expected_bytes(const struct snapshot_pace *pace, uint64_t resident_bytes) {
    const uint64_t growth = resident_bytes - min_u64(resident_bytes, pace->last_resident_bytes);
    return min_u64(pace->last_added_bytes, resident_bytes) + growth / USUAL_COMPRESSION;
}

bool snapshot_pace_can_afford(const struct snapshot_pace *pace, const struct pace_facts *facts,
                              enum pace_occasion occasion) {
    /* The end of the first process matters most, so all others leave enough for it. */
    const uint64_t count = occasion == PACE_END_OF_FIRST ? 1 : 2;
    const uint64_t cost = cost_of(facts->process_count, facts->resident_bytes);
    const uint64_t allowed_bytes =
        FREE_BYTES + facts->event_bytes / EVENTS_PER_SNAPSHOT_BYTE + facts->work / NANOSECONDS_PER_BYTE;
    /* While a child sends its pages, a process may come to have a second copy of each. */
    const bool has_memory = facts->memory_room >= facts->resident_bytes * (occasion == PACE_REGULAR ? 2 : 1);
    return pace->spent_time + count * cost <= facts->work / WORK_PER_COST &&
           (occasion == PACE_REGULAR || cost <= LONGEST_END) &&
           pace->spent_bytes + count * expected_bytes(pace, facts->resident_bytes) <= allowed_bytes &&
           pace->covered_bytes + count * facts->resident_bytes <= MOST_COVERED_BYTES &&
           facts->disk_room >= facts->resident_bytes + DISK_MARGIN && has_memory;
}

void snapshot_pace_note_epoch(struct snapshot_pace *pace, uint64_t work, enum pace_occasion occasion) {
    pace->epoch_count++;
    pace->early_count += occasion == PACE_END_OF_OTHER;
    pace->last_interval = work - min_u64(work, pace->last_work);
    pace->last_work = work;
    pace->last_resident_bytes = pace->last_added_bytes = 0;
    pace->has_lost_last = false;
}

void snapshot_pace_note_snapshot(struct snapshot_pace *pace, uint64_t covered_bytes, uint64_t added_bytes) {
    pace->last_resident_bytes += covered_bytes;
    pace->last_added_bytes += added_bytes;
    pace->spent_time += cost_of(1, covered_bytes);
    pace->spent_bytes += added_bytes;
    pace->covered_bytes += covered_bytes;
}

void snapshot_pace_note_loss(struct snapshot_pace *pace) {
    pace->has_lost_last = true;
}
