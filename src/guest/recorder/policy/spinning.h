/* A thread that spins with a high priority would keep the one that it waits for from running, until that
 * one's patience ran out. Telling so early only saves time, so a guess will do. */
#pragma once

#include "guest/recorder/base/threads.h"

/* How often a running thread is looked at. */
#define SPINNING_INTERVAL (250 * MICROSECOND)

/* Whether the calling thread seems to have got nowhere over the last few calls. */
bool spinning_is_likely(void);
