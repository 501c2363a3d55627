/* Tells which writes reach the recording's stdout, stderr or terminal, and so are printed by a replay. */
#pragma once

#include "guest/recorder/base/thread.h"

/* One of the OUTPUT_STREAMS, or 0. `status` is the descriptor's. */
uint32_t outputs_stream_of(uint64_t descriptor, const struct stat *status);
