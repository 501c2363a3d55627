/* What a debuggee is asked, and what it answers. */
#pragma once

#include <signal.h>

#include "host/replay/apply/echo.h"
#include "host/replay/catches.h"
#include "host/replay/observe/traps.h"
#include "host/replay/states/moment.h"
#include "host/trace/trace.h"

struct debuggee_options {
    const struct trace_process *process;
    bool starts_at_fork; /* and not at its first exec; one that never calls exec always does */
    bool replays_others; /* unrelated processes run too, for their output */
    bool starts_quietly; /* nothing is printed on the way to its first instruction */
    bool has_company;    /* other replays keep the cores busy */
    struct echo_options echo;
    struct saving_options saving;
};

struct run_request {
    uint64_t limit;       /* a time, or TIME_NEVER */
    uint64_t until_event; /* if not 0: stop once every event up to this number is complete */
    /* If not 0: stop once this thread's ticks reach `until_ticks`. With `stops_at_handler`, also stop when it
     * enters a signal handler, as a single step does. */
    uint32_t tid;
    uint64_t until_ticks;
    bool stops_at_handler;

    const struct breakpoint *breakpoints;
    size_t breakpoint_count;
    const struct watchpoint *watchpoints;
    size_t watchpoint_count;
    const struct catches *catches; /* or NULL */
    uint64_t signals;              /* SIGNAL_BITs: stop at the moment before one of these is delivered */
    bool checks_start; /* a breakpoint or signal at the starting moment counts; otherwise it is passed */

    bool echoes; /* the program's output is printed */
    /* Polled every few milliseconds. It may draw progress, and returns true to stop the run. May be NULL. */
    bool (*should_stop)(void *context, uint64_t event);
    void *context;
};

/* Where several hold at one moment, the first of these is given. A breakpoint or signal at the moment of any
 * earlier reason, or at the limit, is found by a next run with `checks_start`. */
enum stop_reason {
    STOPPED_BY_FAILURE, /* the trace is damaged or the replay has diverged; restore a checkpoint to go on */
    STOPPED_AFTER_EXEC, /* before the first instruction of a new program; always reported */
    STOPPED_BY_WATCHPOINT,
    STOPPED_AT_GOAL, /* the limit, the event, the ticks or the handler */
    STOPPED_BEFORE_SIGNAL,
    STOPPED_AT_BREAKPOINT,
    STOPPED_AT_END, /* before the process's exit, or where its trace stops; time goes no further */
    STOPPED_BY_REQUEST,
};

/* Another process, whose write to shared memory hit a watchpoint. */
struct foreign_writer {
    uint32_t pid; /* 0 if there is none */
    uint32_t tid;
    uint64_t event;   /* its next after the write */
    uint64_t address; /* of a byte that changed, in its own memory */
};

struct run_result {
    enum stop_reason reason;
    uint32_t tid;           /* the thread that the reason is about */
    uint64_t watch_address; /* within the watchpoint that was hit */
    enum watch_kind watch_kind;
    struct foreign_writer writer;
    struct caught caught;
    siginfo_t signal;
};

struct thread_view {
    uint32_t tid;
    bool began_earlier; /* than the view that is being replayed, from which its ticks count */
    uint64_t ticks;
    /* The time just before its latest instruction, or TIME_NEVER if it has run none. */
    uint64_t previous_instruction;
    struct registers registers;
    struct xstate xstate; /* laid out as the trace's header says, with every component filled in */
    siginfo_t signal;     /* the one about to be delivered to it, else its last; zeros if none */
};
