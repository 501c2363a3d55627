/* Where the signal that ended a process came from. */
#pragma once

#include "host/why/explanation.h"

#include <signal.h>

struct signals_seen {
    siginfo_t fatal; /* as it first came, if a handler raised it again; zeros for SIGKILL */
    siginfo_t fault; /* the last that one of the failing thread's instructions raised, or zeros */
    bool ends_in_fault;
    bool is_at_fault;                    /* the failing thread, as far as events have been read */
    VECTOR(struct moment_name) sendings; /* just after each syscall, in any process, that sent a signal */
    struct moment_name timer;            /* and after the process's last that set one */
};

/* The caller frees `sendings`. */
struct signals_seen senders_look(struct trace *trace, const struct explanation *explanation);

/* Returns false, with the session where it was, if the process brought the signal on itself. */
bool senders_explain(struct visit *visit, const struct signals_seen *seen, struct explanation *explanation);
