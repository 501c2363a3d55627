/* Which threads have given up a user, while others of their address space have yet to. */
#pragma once

#include "guest/recorder/base/thread.h"

THREAD_PART(bool, has_left_user);
