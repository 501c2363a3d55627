/* The channel, as a replay process sees it. */
#pragma once

#include "core/channel/replay_channel.h"

#define CHANNEL ((struct replay_channel *)CHANNEL_START)
#define CONTEXT (&CHANNEL->context)

/* For an exit whose operand is an offset in the segment that its ACCESS flags name. */
static inline uint64_t channel_operand_address(const struct exit_note *note) {
    return CONTEXT->operand + (note->detail & ACCESS_THROUGH_FS ? registers_read_fs_base() : 0) +
           (note->detail & ACCESS_THROUGH_GS ? registers_read_gs_base() : 0);
}
