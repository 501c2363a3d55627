/* One process of a trace, as a debugger needs it: it runs forwards, stops anywhere, and can be saved and
 * restored.
 *
 * Time is a count of steps. A step is one instruction of one of the process's threads, or one of its events:
 * a completed syscall is both at once, while a signal's delivery or a switch of threads is a step with no
 * instruction. Other processes take no time. A moment lies between two steps, and is the same however it is
 * reached.
 *
 * Whatever returns false or NULL has noted a failure. */
#pragma once

#include <signal.h>

#include "host/replay/autopilot.h"

#define TIME_NEVER UINT64_MAX

struct debuggee;
struct checkpoint;

struct debuggee_options {
    const struct trace_process *process;
    bool starts_at_fork; /* and not at its first exec; one that never calls exec always does */
    bool replays_others; /* unrelated processes run too, for their output */
    struct echo_options echo;
    struct saving_options saving;
};

/* Stands before the process's first instruction. The trace must outlive it, and only one may be open. */
struct debuggee *debuggee_open(struct trace *trace, const struct debuggee_options *options);

/* Ends every process of the replay. Checkpoints are dropped first, by their owner. */
void debuggee_close(struct debuggee *debuggee);

/* Running. */

/* Hit at each moment whose next step executes the instruction at `address`, or tries to and faults. */
struct breakpoint {
    uint64_t address;
    /* If not empty, a series of agent expressions, each after its length in a uint32_t. The breakpoint is hit
     * if any is true, or cannot be evaluated. */
    const uint8_t *conditions;
    size_t conditions_size;
};

enum watch_kind {
    WATCH_CHANGE, /* hit after a step that changes the bytes, be it an instruction or an event */
    WATCH_READ,   /* hit after an instruction that reads any of them */
    WATCH_ACCESS, /* both, and also after an instruction that writes what was there */
};

struct watchpoint {
    uint64_t address;
    uint64_t size;
    enum watch_kind kind;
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
    uint64_t signals;  /* SIGNAL_BITs: stop at the moment before one of these is delivered */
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

struct run_result {
    enum stop_reason reason;
    uint32_t tid;           /* the thread that the reason is about */
    uint64_t watch_address; /* within the watchpoint that was hit */
    enum watch_kind watch_kind;
    siginfo_t signal;
};

struct run_result debuggee_run(struct debuggee *debuggee, const struct run_request *request);

/* Looking. */

struct moment {
    uint64_t time;
    uint64_t event;       /* the number of the last complete event of the process */
    uint64_t elapsed;     /* nanoseconds from the start of the recording to that event */
    uint64_t image_start; /* the time before the first instruction of the present program */
    uint32_t pid;
    uint32_t tid; /* the thread that takes the next step, or at the end the one that took the last */
};

struct moment debuggee_moment(const struct debuggee *debuggee);

struct thread_view {
    uint32_t tid;
    uint64_t ticks;
    /* The time just before its latest instruction, or TIME_NEVER if it has run none. */
    uint64_t previous_instruction;
    struct registers registers;
    struct xstate xstate; /* laid out as the trace's header says, with every component filled in */
    siginfo_t signal;     /* the one about to be delivered to it, else its last; zeros if none */
};

/* Threads are numbered from 0 in the order of their starts. Returns false past the last, noting no failure.
 */
bool debuggee_thread(const struct debuggee *debuggee, size_t index, struct thread_view *view);

/* Returns how many bytes it could read. Code appears as it is in its file, without the recorder's patches. */
size_t debuggee_read(struct debuggee *debuggee, uint64_t address, void *bytes, size_t size);

/* The present program and its auxiliary vector, and its mappings; the id of a MAPPING_FILE is the trace's.
 * All last until the debuggee next moves. */
const struct image_record *debuggee_image(const struct debuggee *debuggee);
const struct byte_buffer *debuggee_auxiliary_vector(const struct debuggee *debuggee);
const struct address_map *debuggee_mappings(const struct debuggee *debuggee);

/* Checkpoints. Each is a sleeping copy-on-write fork of the replay, which can be restored any number of
 * times. */

struct checkpoint *debuggee_save(struct debuggee *debuggee);
bool debuggee_restore(struct debuggee *debuggee, const struct checkpoint *checkpoint);
void checkpoint_drop(struct checkpoint *checkpoint);

/* Its proportional share of the memory that it holds. Measuring takes about a millisecond for each 100 MiB.
 */
uint64_t checkpoint_cost(const struct checkpoint *checkpoint);

/* The private memory of the live replay: all of it, its proportional share, and what no checkpoint shares. */
struct memory_use {
    uint64_t resident;
    uint64_t share;
    uint64_t unshared;
};

struct memory_use debuggee_memory_use(const struct debuggee *debuggee);

/* Saved states. These are on disk, where runs put them now and then, and outlast the debuggee. */

struct thread_ticks {
    uint32_t tid;
    uint64_t ticks;
};

/* Enough of a moment to tell whether it comes before a goal. */
struct landmark {
    uint64_t time;
    uint64_t event;
    uint64_t image_start;
    const struct thread_ticks *threads;
    size_t thread_count;
};

struct saved_state {
    struct landmark at;
    uint64_t id;
    uint64_t depth; /* how many nanoseconds replay took to get there */
    uint64_t cost;  /* roughly how many it takes to load */
    size_t process_count;
};

/* They are in order of time, and last until the debuggee next moves. Returns NULL past the last, noting no
 * failure. */
const struct saved_state *debuggee_saved_state(const struct debuggee *debuggee, size_t index);

/* With `echoes`, it tells the user that output has been skipped. Failure needs no report, as the state is
 * then forgotten, but a checkpoint must be restored. */
bool debuggee_load(struct debuggee *debuggee, const struct saved_state *state, bool echoes);

/* Diversions. After this the debuggee no longer follows the trace, until a checkpoint is restored. Its state
 * can be changed, and a run moves only the request's `tid`, whose `until_ticks` may be TIME_NEVER. A fault
 * stops the run as a signal. Writes to stdout and stderr are printed and memory can be allocated; other
 * syscalls fail. */
void debuggee_divert(struct debuggee *debuggee);
bool debuggee_write(struct debuggee *debuggee, uint64_t address, const void *bytes, size_t size);
bool debuggee_set_thread(struct debuggee *debuggee, const struct thread_view *view);

/* Finds the first write to stdout or stderr that completes `text`, by replaying the whole trace in silence.
 * Fails if there is none. No debuggee may be open. */
bool debuggee_find_output(struct trace *trace, const char *text, uint32_t *pid, uint64_t *event);
