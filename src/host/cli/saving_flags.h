/* What the environment says of saved states, for every command that replays. */
#pragma once

#include "host/replay/states/moment.h"

/* Reports, and returns false, if the setting is no number. */
bool saving_flags_default(struct saving_options *saving);
