/* What the runtime keeps for each thread and process. A thread finds its own through GS. */
#pragma once

#include <signal.h>

#include "core/channel/adoption.h"
#include "guest/recorder/chaos/state.h"
#include "guest/recorder/entry.h"
#include "guest/recorder/runtime.h"

#define SIGNAL_COUNT 64
#define OWNED_SIGNAL_COUNT 6
#define SCRATCH_BYTES (1 * MIB)

struct cpu_mask {
    uint64_t bits[128];
};

/* Several share an address space after vfork. */
struct process {
    uint32_t pid;
    uint32_t thread_count;
    bool is_exiting;
    bool has_departed; /* its signal actions are its own again */
    bool has_foreign_children;
    bool is_foreign; /* in a pid namespace, where its ids would mislead the supervisor */
    uint8_t output_tags[TAGGED_DESCRIPTORS];
    struct kernel_sigaction actions[SIGNAL_COUNT + 1]; /* as the program set them */
};

/* A fault, with what the kernel would put in a signal frame. */
struct trap {
    siginfo_t info;
    uint64_t error;
    uint64_t number;
    uint64_t address;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): assembly needs the registers first */
struct thread {
    struct registers registers;
    struct thread *self;
    uint64_t stack_top;
    uint64_t entry;
    uint32_t patch;
    /* The real signal handler sets these. */
    volatile bool attention;     /* the scheduler must look before the program runs */
    volatile bool interrupt;     /* a signal is ready for delivery, so no syscall may start */
    volatile bool was_disturbed; /* by a signal that the program will not see */

    bool is_at_event; /* the program has not run since this thread's last event */
    bool is_live;
    bool has_started;              /* the trace knows of it */
    bool is_awaited;               /* by a parent in vfork, which frees the slot */
    bool alarm_interrupts;         /* the alarm ends the syscall in progress */
    _Atomic uint32_t is_in_kernel; /* the kernel clears it once the slot can be reused */
    uint32_t tid;
    struct process *process;
    uint64_t last_event_time;
    uint64_t last_milestone;

    /* Scheduling. */
    struct group *held_group;
    uint64_t slice_start;
    bool has_woken_another; /* by the syscall that it has just made */
    uint64_t next_offer;
    uint64_t grace_end; /* 0 unless something waits for an event */
    int32_t tick_timer;
    int32_t alarm_timer;
    bool is_alarm_set;

    /* What the kernel would write when the thread ends. */
    uint64_t clear_tid_address;
    uint64_t robust_list;

    /* How it was made. */
    uint64_t clone_flags;
    uint64_t set_tid_address;
    uint32_t parent_pid;
    uint64_t born_after; /* an event's number */

    /* Signals. */
    uint64_t blocked;
    uint64_t wait_mask; /* replaces `blocked` for the signal that ends a call like sigsuspend */
    bool has_wait_mask;
    volatile bool has_held;
    _Atomic uint64_t owned_pending;
    stack_t alternate_stack;
    struct trap trap;
    siginfo_t held;
    siginfo_t owned_info[OWNED_SIGNAL_COUNT];

    struct chaos_state chaos;

    /* In an attached process. */
    struct rseq_registration rseq; /* withdrawn until the runtime departs */
    bool resumes_syscall;          /* that it was in as it was attached to */
    volatile bool is_recalled;     /* its `interrupt` is for the departure */
    bool has_gathered;

    struct cpu_mask affinity; /* as the program chose it, while the space is held to one core */
    struct xstate xstate;     /* while others hold the token, in a recording that takes snapshots */
};

_Static_assert(offsetof(struct thread, self) == THREAD_SELF &&
                   offsetof(struct thread, stack_top) == THREAD_STACK_TOP &&
                   offsetof(struct thread, entry) == THREAD_ENTRY &&
                   offsetof(struct thread, patch) == THREAD_PATCH &&
                   offsetof(struct thread, attention) == THREAD_ATTENTION &&
                   offsetof(struct thread, interrupt) == THREAD_INTERRUPT,
               "entry.h describes struct thread");

static inline struct thread *thread_current(void) {
    struct thread *thread;
    __asm__("mov %%gs:%c1, %0" : "=r"(thread) : "i"(THREAD_SELF));
    return thread;
}

/* SCRATCH_BYTES that are the thread's alone. */
uint8_t *thread_scratch(struct thread *thread);

struct thread *threads_start_first(void);

/* Makes threads of one process in the first slots, which the supervisor has mapped. Each then takes its own.
 */
void threads_adopt(uint32_t count);
struct thread *threads_become(uint32_t index);

/* A live thread of `process`, or if that is NULL of a copy of the caller's. Returns NULL without memory. */
struct thread *threads_add(struct process *process);
void threads_remove(struct thread *thread);

/* In the child of a fork, where only the caller is left. */
void threads_forget_others(void);

/* Sets up what the kernel does not pass on to a new thread, and learns the caller's ids. */
void threads_arm(void);

/* The live thread after `thread`, or with NULL the first. */
struct thread *threads_next(const struct thread *thread);

#define FOR_EACH_THREAD(item)                                                                                \
    for (struct thread *item /* NOLINT(bugprone-macro-parentheses) */ = threads_next(NULL); (item) != NULL;  \
         (item) = threads_next(item))
