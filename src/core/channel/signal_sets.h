/* The signals that the runtime needs for itself, and those that the kernel treats apart. */
#pragma once

#include <signal.h>

#include "core/base/sys.h"

#define OWNED_SIGNALS                                                                                        \
    (SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) |                    \
     SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGSYS))
#define UNBLOCKABLE_SIGNALS (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define STOPPING_SIGNALS                                                                                     \
    (SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))
#define HARMLESS_SIGNALS                                                                                     \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

/* Values of si_code. */
#define SIGSYS_SECCOMP 1
#define SIGSYS_USER_DISPATCH 2
