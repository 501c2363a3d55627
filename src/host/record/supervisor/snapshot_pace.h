/* Decides when a recording that needs no snapshots takes some anyway, so that a replay can begin late.
 *
 * They are spaced by the program's work, which is what a replay would have to repeat, and ever more widely as
 * that grows. Each must also fit in what is left of a budget of time and one of disk. */
#pragma once

#include "core/base/bytes.h"

/* How the recording stands. */
struct pace_facts {
    uint64_t work;        /* nanoseconds of processor time */
    uint64_t event_bytes; /* in the trace */
    uint64_t process_count;
    uint64_t resident_bytes; /* that snapshots of all those processes would cover */
    uint64_t disk_room;
    uint64_t memory_room;
};

/* It starts as zeros. */
struct snapshot_pace {
    uint32_t epoch_count;
    uint32_t early_count; /* of those that were for the end of some process other than the first */
    uint64_t last_work;
    uint64_t last_interval;
    uint64_t last_resident_bytes;
    uint64_t last_added_bytes;
    bool has_lost_last;

    uint64_t spent_time;
    uint64_t spent_bytes;
    uint64_t covered_bytes;
};

enum pace_occasion { PACE_REGULAR, PACE_END_OF_OTHER, PACE_END_OF_FIRST };

/* Whether there has been enough work since the last epoch began, and segments are left. */
bool snapshot_pace_is_due(const struct snapshot_pace *pace, uint64_t work, enum pace_occasion occasion);
bool snapshot_pace_has_segments(const struct snapshot_pace *pace, enum pace_occasion occasion);

bool snapshot_pace_can_afford(const struct snapshot_pace *pace, const struct pace_facts *facts,
                              enum pace_occasion occasion);

void snapshot_pace_note_epoch(struct snapshot_pace *pace, uint64_t work, enum pace_occasion occasion);

/* For each snapshot of that epoch: how much memory it covered, and how much it added to the trace. */
void snapshot_pace_note_snapshot(struct snapshot_pace *pace, uint64_t covered_bytes, uint64_t added_bytes);
void snapshot_pace_note_loss(struct snapshot_pace *pace);
