/* Follows the records that are taken from a ring, to tell which event is the first that is not yet whole in
 * the trace. The bytes are a recorded process's, so they decide nothing but where a truncated trace ends. */
#pragma once

#include "core/channel/mailbox.h"

struct frontier {
    uint32_t stream;
    uint64_t last_event; /* the number of the last that was begun, or a lower bound for the first */
    bool is_inside_event;
    bool is_at_number;
    uint64_t to_skip; /* bytes, up to the next record */
};

void frontier_pass(struct frontier *frontier, const uint8_t *bytes, uint64_t size);

/* The event up to which nothing is missing from this stream, or UINT64_MAX. It sees an event that is still
 * being written. `drained` is the position in the ring up to which bytes have been passed. */
uint64_t frontier_whole_until(const struct frontier *frontier, const uint8_t *ring, uint64_t drained);
