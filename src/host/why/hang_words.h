/* Replays a hung run once, to learn the history of all that its threads wait for. */
#pragma once

#include "host/why/hang_waits.h"

/* It leaves the session. Returns false if the inquiry has failed. */
bool hang_trace_back(struct hang *hang);
