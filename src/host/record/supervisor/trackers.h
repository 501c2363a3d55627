/* Holds the userfaultfd through which a space learns which of its pages are written. That works only while
 * the descriptor is open, and the program must not find it among its own. Each of these returns 0 or -1. */
#pragma once

#include "host/record/channel/slots.h"

/* Whether the seccomp filters that we run under, and so our programs do, let the call be made. */
int trackers_are_allowed(void);

int trackers_hold(struct slot *space, pid_t pid, int descriptor);
int trackers_register(const struct slot *space, uint64_t start, uint64_t end);
int trackers_unregister(const struct slot *space, uint64_t start, uint64_t end);
