/* Tells which writes reach the recording's stdout or stderr, and so are printed by a replay. */
#pragma once

#include "guest/recorder/base/thread.h"

/* 1, 2, or 0 for neither. `status` is the descriptor's. */
uint32_t outputs_stream_of(uint64_t descriptor, const struct stat *status);
