/* The memory that every process of a recording can write, whichever user it runs as. So nobody trusts it:
 * what is read here may decide who waits and what the trace says, but never where anything is written or run.
 *
 * Any process may be stopped or killed at any instruction. So what can be held here names its holder, for the
 * supervisor to free when that has ended, and nothing else needs a lock. */
#pragma once

#include "core/channel/chaos_board.h"
#include "core/channel/tables.h"

#define MAX_CHANGES 64
#define MAX_WAITERS 1024
#define ANY_WRITTEN_OBJECT UINT32_MAX
#define OWN_MEMORY (UINT32_MAX - 1)

/* Bytes of an object that changed other than through a mapping. */
struct object_change {
    uint32_t object; /* its tag, ANY_WRITTEN_OBJECT, or OWN_MEMORY for a range of addresses */
    uint64_t start;
    uint64_t end;
};

/* What an address space maps, and what has changed under those mappings. */
struct space_sharing {
    /* Shared memory may have changed in ways that no event describes. */
    _Alignas(64) _Atomic uint32_t shared_memory_unknown;
    _Atomic uint32_t change_count; /* the changes are guarded by the group's token */
    uint32_t has_lost_changes;
    struct object_change changes[MAX_CHANGES];
    _Atomic uint64_t mapped_objects[MAX_OBJECTS / 64];
};

/* A token or an output lock is 0, or the pid of the process that holds it and some of these. */
#define HOLDER_MASK 0x3fffffffU
#define HOLD_IS_WANTED 0x80000000U
/* A token that is free, and whose last holder would rather another took it. */
#define TOKEN_OFFERED 0x40000000U
/* The supervisor adds this to an output lock whose holder cannot go on until some process is continued. */
#define OUTPUT_HOLDER_IS_STOPPED 0x40000000U

/* The spaces that share memory, of whose threads one runs at a time. */
struct group {
    _Alignas(64) _Atomic uint32_t token;
    uint32_t last_holder; /* a thread id */
    /* The last fingerprint: when it ended, or else when the group began, and how long it took. */
    uint64_t fingerprint_time;
    uint64_t fingerprint_cost;
    /* The last thread to keep others waiting well past its slice, and for how long. */
    uint32_t overrunner;
    uint64_t overrun;
    /* Waiters that have just woken. Once one has been passed the token, they go first until `favour_until`.
     */
    _Atomic uint32_t urgent_waiters;
    _Atomic uint64_t favour_until; /* on the arena's clock */
    _Atomic uint64_t hurry_until;  /* a thread with a fatal signal waits for a turn until then at most */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): what is written often has a line to itself */
struct arena {
    _Alignas(64) _Atomic uint64_t last_event;
    _Alignas(64) _Atomic uint64_t now; /* a coarse clock, for events' times */

    _Alignas(64) _Atomic uint64_t work; /* the processor time of all threads, as their ticks count it */
    /* Some process has asked for orphans, or for children of any kind, and could be given one of ours. */
    _Atomic uint32_t has_reaper;
    _Alignas(64) _Atomic uint32_t message_bell;
    _Atomic uint32_t drain_bell;
    _Atomic uint32_t output_locks[2];
    _Atomic uint32_t is_output_stuck;     /* a waiter thinks so */
    _Atomic uint32_t has_announced_death; /* the supervisor's, to the user */

    _Atomic uint32_t last_pinned_core;
    /* The threads that are in a wait, which a child may ask to trace it at any time. */
    _Atomic uint64_t waiters[MAX_WAITERS];

    struct group groups[MAX_SPACES];
    struct space_sharing sharing[MAX_SPACES];
    struct chaos_board chaos;
};

_Static_assert(sizeof(struct arena) <= MAILBOX_START - ARENA_START, "the arena fits before the mailbox");

static inline void arena_ring_bell(_Atomic uint32_t *bell) {
    atomic_fetch_add(bell, 1);
    futex_wake(bell, 1);
}

static inline uint64_t waiter_of(uint32_t pid, uint32_t tid) {
    return (uint64_t)pid << 32 | tid;
}

static inline uint32_t waiter_pid(uint64_t waiter) {
    return (uint32_t)(waiter >> 32);
}

static inline bool sharing_maps(const struct space_sharing *sharing, uint32_t tag) {
    return sharing->mapped_objects[(tag - 1) / 64] >> ((tag - 1) % 64) & 1;
}

static inline void sharing_set_mapped(struct space_sharing *sharing, uint32_t tag, bool is_mapped) {
    if (sharing_maps(sharing, tag) != is_mapped) {
        sharing->mapped_objects[(tag - 1) / 64] ^= 1UL << (tag - 1) % 64;
    }
}
