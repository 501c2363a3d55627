/* What the signal calls have to do with others. */
#pragma once

#include "guest/recorder/syscalls/call.h"

/* If a read was from a signalfd, restores each SIGCHLD that the supervisor has sent to a tracer. */
void signal_review_read(const struct call *call);
