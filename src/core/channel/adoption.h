/* What the supervisor tells the runtime about a running process that it attaches to. It is written at
 * ADOPTION_START while every thread is stopped. */
#pragma once

#include "core/channel/launch.h"

/* The runtime's image has this after its first instruction. */
#define RUNTIME_LANDMARKS_OFFSET 8

struct runtime_landmarks {
    uint64_t adopt;         /* where a thread is sent, with its index in rdi */
    uint64_t syscall_end;   /* where one stands while it is blocked in a syscall of the program's */
    uint64_t holds_program; /* a bool, which is false once no thread outside the runtime will come back */
};

/* The value of a SIGSEGV that is a tick of the runtime's timers, or is to be taken for one. */
#define TICK_VALUE RUNTIME_CODE

/* Thread N starts on a stack this far into the Nth slot. */
#define ADOPTED_STACK_OFFSET (224 * KIB)

struct rseq_registration {
    uint64_t address; /* 0 if there is none */
    uint32_t size;
    uint32_t signature;
};

/* What becomes of a thread's syscall if a signal handler runs. */
enum adopted_call { CALL_NONE, CALL_RESTARTS, CALL_RESTARTS_IF_ASKED, CALL_FAILS };

struct adopted_thread {
    struct registers registers;
    uint64_t blocked_signals;
    struct rseq_registration rseq;
    uint8_t call;    /* if there is one, the registers are set to make it again */
    bool can_resume; /* by restart_syscall, which knows how much of a sleep is left */
};

struct adopted_mapping {
    struct mapping mapping; /* as a private one would be described */
    struct inode_key key;
    bool is_shared;
    bool may_write; /* to what it shares */
    bool is_in_memory;
    bool is_stack;
    bool is_changed; /* it differs from its file, if it has one */
    bool is_copied;  /* it has a file that could not be stored */
    bool is_left_out_of_forks;
    bool is_wiped_in_forks;
    bool is_guard;
    bool is_sealed;
    bool grows_down;
};

struct adoption {
    /* Set once every thread has been sent. One that finds it false has lost its supervisor, and goes straight
     * back. */
    uint32_t is_committed;
    uint32_t space;
    uint32_t thread_count;
    uint32_t mapping_count;
    uint32_t future_locks;           /* the flags of an mlockall that the runtime takes over */
    struct adopted_thread threads[]; /* the mappings follow */
};

static inline size_t adoption_bytes(size_t thread_count, size_t mapping_count) {
    return sizeof(struct adoption) + thread_count * sizeof(struct adopted_thread) +
           mapping_count * sizeof(struct adopted_mapping);
}
