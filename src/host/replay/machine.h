/* Replay processes. A machine is a blank process that holds one program's memory, and does as it is told. All
 * are children of the controller, in a process group of their own, and die with it. */
#pragma once

#include <sys/types.h>

#include "core/channel/replay_channel.h"
#include "host/base/heap.h"
#include "host/translate/translator.h"

struct machine {
    pid_t pid; /* 0 if there is none */
    uint32_t bell;
    /* What its branch table may point to. */
    uint32_t generation;
    enum watch_mode mode;
    VECTOR(uint32_t) regions;
};

struct dying_machine {
    pid_t pid;
    uint32_t bell;
};

/* What all the machines of a replay share. */
struct engine {
    struct replay_channel *channel;
    struct xstate_layout layout; /* the channel has a copy */
    struct translator *translator;
    int socket;
    struct machine blank;
    VECTOR(pid_t) listeners; /* for each bell, its machine, or 0 */
    VECTOR(uint32_t) free_bells;
    VECTOR(struct dying_machine) dying;
    VECTOR(uint32_t) marked_regions; /* those that the index now takes to be present */

    /* Polled during a long run. Returning true asks for the run to end. */
    bool (*poll)(void *context);
    void *poll_context;

    /* Done once, while the next command runs. */
    void (*chore)(void *context);
    void *chore_context;
};

bool engine_open(struct engine *engine);

/* Every machine has been destroyed. */
void engine_close(struct engine *engine);

/* Notes that a machine has given an answer that the stub never would, and returns false. */
bool machine_misbehaved(void);

/* `original` may be the engine's blank. */
bool machine_fork(struct engine *engine, const struct machine *original, struct machine *copy);
void machine_destroy(struct engine *engine, struct machine *machine);

/* Fails only if the machine has died. The result is in the channel. */
bool machine_command(struct engine *engine, const struct machine *machine, enum stub_command command);

/* Each returns a result or a negative errno. `descriptor` is ours, and replaces mmap's fifth argument. */
int64_t machine_syscall(struct engine *engine, const struct machine *machine, const uint64_t arguments[7]);
int64_t machine_map_file(struct engine *engine, const struct machine *machine, const uint64_t arguments[7],
                         int descriptor);

#define MACHINE_SYSCALL(engine, machine, ...)                                                                \
    machine_syscall(engine, machine, (const uint64_t[7]){__VA_ARGS__})

/* Each returns how many bytes the memory's protection allowed. */
size_t machine_read(const struct machine *machine, uint64_t address, void *bytes, size_t size);
size_t machine_write(const struct machine *machine, uint64_t address, const void *bytes, size_t size);
