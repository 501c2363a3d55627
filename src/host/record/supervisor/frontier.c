#include "host/record/supervisor/frontier.h"

#define WORD_BYTES sizeof(uint64_t)

_Static_assert(offsetof(struct event_record, number) == WORD_BYTES, "an event's number is its second word");

void frontier_pass(struct frontier *frontier, const uint8_t *bytes, uint64_t size) {
    struct frontier state = *frontier;
    size = align_down(size, WORD_BYTES);
    for (uint64_t at = 0; at < size; at += WORD_BYTES) {
        if (state.is_at_number) {
            state.last_event = load_u64(bytes + at);
            state.is_at_number = false;
        }
        uint64_t skipped = min_u64(state.to_skip, size - at);
        state.to_skip -= skipped;
        at += skipped;
        struct record record;
        if (size - at < sizeof record) {
            break;
        }
        memcpy(&record, bytes + at, sizeof record);
        state.to_skip = max_u64(record_span(&record), sizeof record) - sizeof record;
        state.is_at_number = record.type == RECORD_EVENT;
        state.is_inside_event = record.type != RECORD_END;
    }
    *frontier = state;
}

/* What lies past the writer's place is left from an earlier lap, and so has no later number. */
uint64_t frontier_whole_until(const struct frontier *frontier, const uint8_t *ring, uint64_t drained) {
    if (frontier->is_inside_event) {
        return frontier->last_event - !frontier->is_at_number;
    }
    drained = align_down(drained, WORD_BYTES);
    struct record record;
    memcpy(&record, ring + drained % RING_BYTES, sizeof record);
    uint64_t number = load_u64(ring + (drained + WORD_BYTES) % RING_BYTES);
    bool is_next = record.type == RECORD_EVENT && record.size == sizeof(struct event_record) &&
                   number > frontier->last_event;
    return is_next ? number - 1 : UINT64_MAX;
}
