/* The order that passes through descriptors. Both ends of a pipe, a pair of sockets or an eventfd are one
 * channel. All other sockets are one, and so are all files. A descriptor of unknown origin may be any. */
#pragma once

#include "host/races/clocks.h"
#include "host/symbols/tables.h"

enum {
    CHANNEL_UNKNOWN,
    CHANNEL_FILES,
    CHANNEL_SOCKETS,
    CHANNEL_OUTSIDE, /* the standard streams that the recording began with */
    CHANNEL_SIGNALS,
    CHANNEL_FIRST_OWN,
};

/* All zeros has none. */
struct channels {
    struct pool pool;
    struct table by_process;
    VECTOR(struct clock) clocks;
    struct clock of_all;
};

uint32_t channels_add(struct channels *channels);
uint32_t channels_find(struct channels *channels, uint32_t pid, uint64_t descriptor);
void channels_assign(struct channels *channels, uint32_t pid, uint64_t descriptor, uint32_t channel);
void channels_inherit(struct channels *channels, uint32_t pid, uint32_t parent);

void channels_send(struct channels *channels, uint32_t channel, const struct clock *clock);
void channels_receive(const struct channels *channels, uint32_t channel, struct clock *clock);
void channels_free(struct channels *channels);
