/* When the present moment came, in the recording. */
#pragma once

#include "host/replay/requests.h"

struct session;

/* Nanoseconds from the start. The trace has the times of events, and those between are estimated from the
 * count of instructions, which can take a replay as far as the next event. It stays at the same moment,
 * ending any diversion, and success is STOPPED_AT_GOAL. */
enum stop_reason session_find_elapsed(struct session *session, uint64_t *elapsed);
