/* An aimed run: chaos that follows a plan (core/channel/aims.h) in place of priorities. Each function does
 * its part of the one with the same name in chaos.h. */
#pragma once

#include "guest/recorder/syscalls/call.h"

void aimed_before_syscall(const struct call *call);

/* The thread has hit a breakpoint. Returns false if that is of no more use. */
bool aimed_visit(void);
void aimed_intervene(void);
