/* Starts replay processes, and gives them commands. All are children of the controller, in a process group of
 * their own, and die with it. */
#pragma once

#include "core/channel/replay_channel.h"
#include "host/replay/engine/stub_process.h"
#include "host/translate/translator.h"

struct dying_process {
    pid_t pid;
    uint32_t bell;
};

struct event_record;

/* What runs do when there are hooks. Those that return false have noted a failure. */
struct run_listener {
    /* The code is about to be entered afresh, after so many steps of the run. */
    bool (*resume)(void *context, uint64_t steps);
    /* Gives the process the other half of the log. */
    bool (*turn_log)(void *context);
    /* A hit that the stub could not log. It sets *is_renewed if it has had code translated again. */
    bool (*hit)(void *context, uint32_t hook, uint64_t steps, bool *is_renewed);
    /* Whether an event must be kept from the stub. */
    bool (*wants_event)(void *context, const struct event_record *event);
    void *context;
};

/* What all the processes of a replay share. */
struct engine {
    struct replay_channel *channel;
    struct xstate_layout layout; /* the channel has a copy */
    struct translator *translator;
    int socket;
    struct stub_process blank;
    VECTOR(pid_t) listeners; /* for each doorbell in the channel, its process, or 0 */
    VECTOR(uint32_t) free_bells;
    VECTOR(struct dying_process) dying;
    VECTOR(uint32_t) marked_regions; /* those that the index now takes to be present */

    const struct run_listener *listener; /* or NULL */
    /* Polled during a long run. Returning true asks for the run to end. */
    bool (*poll)(void *context);
    void *poll_context;

    /* Done once, while the next command runs. */
    void (*idle_work)(void *context);
    void *idle_work_context;
};

bool engine_open(struct engine *engine);

/* Every process has been killed. */
void engine_close(struct engine *engine);

/* `original` may be the engine's blank. */
bool engine_fork(struct engine *engine, const struct stub_process *original, struct stub_process *copy);
void engine_kill(struct engine *engine, struct stub_process *process);

/* Fails only if the process has died. The result is in the channel. */
bool engine_command(struct engine *engine, const struct stub_process *process, enum stub_command command);

/* Each returns a result or a negative errno. `descriptor` is ours, and replaces mmap's fifth argument. */
int64_t engine_syscall(struct engine *engine, const struct stub_process *process,
                       const uint64_t arguments[7]);
int64_t engine_map_file(struct engine *engine, const struct stub_process *process,
                        const uint64_t arguments[7], int descriptor);

#define ENGINE_SYSCALL(engine, process, ...) engine_syscall(engine, process, (const uint64_t[7]){__VA_ARGS__})

/* Cuts an xsave layout down to the components that the recorded one has in the same place. */
void engine_fit_layout(const struct xstate_layout *recorded, struct xstate_layout *layout);
