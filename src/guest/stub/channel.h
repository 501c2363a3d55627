/* The channel, as a replay process sees it. */
#pragma once

#include "core/channel/replay_channel.h"

#define CHANNEL ((struct replay_channel *)CHANNEL_START)
#define CONTEXT (&CHANNEL->context)
