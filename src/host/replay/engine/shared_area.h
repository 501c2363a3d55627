/* The controller's view of what it shares with replay processes: the channel, an empty branch table and the
 * code cache, as far apart as they are there. */
#pragma once

#include "core/channel/replay_channel.h"

/* Returns SHARED_BYTES of memory, or NULL. The descriptor, if it is not -1, is for the stub. */
uint8_t *shared_area_open(int *descriptor);

/* A memfd that may be executed. */
int shared_area_create_file(const char *name);
