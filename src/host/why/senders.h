/* Where the signal that ended a process came from. */
#pragma once

#include "host/why/explanation.h"

#include <signal.h>

/* The signal at whose delivery the visit stands; zeros for SIGKILL. */
siginfo_t senders_find_signal(const struct visit *visit, const struct explanation *explanation);

/* The visit stands at the signal's delivery. Returns false, and leaves it there, if the process brought the
 * signal on itself. */
bool senders_explain(struct visit *visit, const siginfo_t *fatal, struct explanation *explanation);
