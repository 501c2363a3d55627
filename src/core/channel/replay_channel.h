/* The memory that the controller shares with every replay process. One process runs at a time, on a command
 * from the controller, so they all use the same fields.
 *
 * A doctored trace's code can write anything here at any time. So the controller keeps its own copy of what
 * it relies on, reads each answer once, and checks it. */
#pragma once

#include <signal.h>

#include "core/base/sys.h"
#include "core/channel/cache.h"
#include "core/channel/hook_log.h"
#include "core/format/records.h"

/* The descriptors that the stub starts with, and the parts of the first. */
#define STUB_MEMORY_DESCRIPTOR 3
#define STUB_SOCKET_DESCRIPTOR 4
#define CHANNEL_BYTES (BRANCH_TABLE_START - CHANNEL_START)
#define SHARED_BYTES (CODE_CACHE_START + CODE_CACHE_BYTES - CHANNEL_START)

/* Where `ulimit -f` allows no file of that size, the channel and the code cache are System V segments. The
 * file then has a piece that is repeated to make the branch table, and after it their ids. */
#define BRANCH_PIECE_BYTES (16 * KIB)

struct shared_segments {
    int32_t channel;
    int32_t code_cache;
};

#define MAX_STUB_PROCESSES 16384
#define EVENT_BATCH_BYTES (256 * KIB)
#define HASH_BATCH 4096
#define MAX_SUSPECTS 8
#define SEARCH_STACK_BYTES 512
#define MAX_BREAKPOINTS 4096
#define MAX_WATCHPOINTS 1024
#define CONDITION_BYTES (1 * MIB)

enum stub_command {
    COMMAND_SYSCALL,  /* `arguments` are the number and the rest */
    COMMAND_MAP_FILE, /* the same for mmap, with the descriptor coming by the socket */
    COMMAND_FORK,     /* the child listens to bell `arguments[0]` */
    COMMAND_HASH, /* replaces `arguments[0]` addresses in `pages` by hashes; the result is how many it could
                   */
    COMMAND_RUN,
};

enum run_end {
    END_AT_EXIT,  /* the note at `context.exit` says why */
    END_AT_MISS,  /* there is no block for rip */
    END_AT_FAULT, /* rip is in the cache */
    END_OF_BATCH,
    END_OF_LOG, /* the run goes on at `context.target` */
};

/* A line of memory that has differed from the fingerprint before, and so is worth checking first. */
struct suspect_line {
    uint64_t address;
    uint64_t hash;
};

/* The parts of a state that are quick to compare. */
struct search_filter {
    bool is_active;
    bool has_xstate;
    struct registers registers;
    uint64_t stack_address;
    uint64_t stack_size;
    uint64_t stack[SEARCH_STACK_BYTES / sizeof(uint64_t)];
    uint32_t line_count;
    struct suspect_line lines[MAX_SUSPECTS];
    struct xstate xstate;
};

struct channel_breakpoint {
    uint64_t address;
    uint32_t conditions; /* an offset */
    uint32_t conditions_size;
};

struct channel_watchpoint {
    uint64_t start;
    uint64_t end;
    uint32_t accesses;   /* ACCESS_READS, ACCESS_WRITES or both */
    bool stops_on_touch; /* and not only on a change */
};

/* A step is an instruction or an applied event. */
struct run_state {
    uint64_t steps;
    uint64_t step_limit; /* a run can pass it by up to a block */
    uint64_t first_breakpoint_step;
    _Atomic bool should_stop;

    /* Events with none but simple effects, which the stub applies by itself. */
    uint64_t batch_size;
    uint64_t batch_used;
    uint64_t last_applied;    /* an offset */
    uint64_t steps_at_event;  /* just after that one */
    uint64_t entries_applied; /* these steps are no instructions */

    uint32_t breakpoint_count;
    uint32_t watchpoint_count;
    uint32_t watchpoint_hit; /* set to one that stops on a touch, when it is touched */
};

/* A side that waits spins for a little, unless the other was last seen on its core, and then sleeps. */
enum bell_state { BELL_QUIET, BELL_SLEEPING, BELL_RUNG };

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each side spins on a line of its own */
struct replay_channel {
    struct cache_context context;
    _Alignas(64) struct run_state run;

    _Alignas(64) _Atomic uint32_t listener; /* the bell that was rung last */
    uint32_t command;
    uint64_t arguments[7];
    _Alignas(64) _Atomic uint32_t done;
    int64_t result;
    _Atomic uint32_t controller_core;
    _Atomic uint32_t stub_core;
    bool are_cores_busy; /* with other replays */

    _Alignas(64) struct cache_routines routines;
    struct xstate_layout layout;
    uint32_t mxcsr_mask;             /* the recording processor's, or 0 */
    bool always_stores_x87_pointers; /* as Intel's does; AMD's needs an exception to be pending */
    siginfo_t fault;
    struct user_desc segment; /* for modify_ldt */
    struct xstate xstate;
    struct search_filter search;
    _Atomic uint32_t bells[MAX_STUB_PROCESSES];
    uint64_t pages[HASH_BATCH];
    uint8_t batch[EVENT_BATCH_BYTES];
    struct channel_breakpoint breakpoints[MAX_BREAKPOINTS];
    struct channel_watchpoint watchpoints[MAX_WATCHPOINTS];
    uint8_t conditions[CONDITION_BYTES];
    struct hook_tables hooks;
    struct cache_index index;
};

_Static_assert(sizeof(struct replay_channel) <= WATCH_TABLES_START - CHANNEL_START,
               "the channel fits before the watch tables");

static inline uint8_t *channel_watch_table(struct replay_channel *channel, size_t class) {
    return (uint8_t *)channel + (WATCH_TABLES_START - CHANNEL_START) + class * WATCH_TABLE_BYTES;
}

#define BELL_SPINS 2000

#define CHANNEL_READ_ONCE(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

static inline uint32_t channel_core(void) {
    uint32_t core;
    __asm__ volatile("rdtscp" : "=c"(core) : : "rax", "rdx");
    return core;
}

static inline bool channel_may_spin(const struct replay_channel *channel) {
    return channel->stub_core != channel->controller_core && !channel->are_cores_busy;
}

static inline void channel_ring(_Atomic uint32_t *bell) {
    if (atomic_exchange(bell, BELL_RUNG) == BELL_SLEEPING) {
        futex_wake(bell, 1);
    }
}

/* Returns whether the bell has rung, and if so resets it. */
static inline bool channel_sleep(_Atomic uint32_t *bell, uint64_t timeout) {
    uint32_t expected = BELL_QUIET;
    if (atomic_compare_exchange_strong(bell, &expected, BELL_SLEEPING) || expected == BELL_SLEEPING) {
        futex_wait(bell, BELL_SLEEPING, timeout);
    }
    expected = BELL_RUNG;
    return atomic_compare_exchange_strong(bell, &expected, BELL_QUIET);
}
