/* Runs translated code, dealing with every exit that does not need the controller. */
#pragma once

#include "core/channel/replay_channel.h"

enum run_end run_program(void);
