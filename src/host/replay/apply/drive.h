/* Takes turn after turn, with nothing to stop for. */
#pragma once

#include "host/replay/apply/replay.h"

/* Runs to the end, or until *is_done if that is given. */
bool drive_replay(struct replay *replay, const bool *is_done);
