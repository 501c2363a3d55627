/* What the runtime keeps for a thread, which finds its own by the stack that it is on. Only what every layer
 * needs is here. A module that keeps more declares a part of its own. */
#pragma once

#include "guest/recorder/base/entry.h"
#include "guest/recorder/base/runtime.h"
#include <linux/sched.h>

#define SIGNAL_COUNT 64

/* Several share an address space after vfork. */
struct process {
    uint32_t pid;            /* as the program sees it */
    uint32_t outer_pid;      /* as the supervisor does, and the trace */
    uint32_t new_namespaces; /* CLONE_NEW flags for those that it, or its children, may not share with that */
    uint32_t thread_count;
    uint64_t last_event; /* its number and time, unless it was written aside */
    uint64_t last_event_time;
    bool is_exiting;
    bool has_departed; /* its signal actions are its own again */
    uint8_t output_tags[TAGGED_DESCRIPTORS];
    struct kernel_sigaction actions[SIGNAL_COUNT + 1]; /* as the program set them */
};

/* A 32-bit syscall in the terms of the 64-bit one that does the same. If there is none, its number is its own
 * and LEGACY_SYSCALL_BIT. */
struct legacy_call {
    uint32_t number;
    uint64_t argument[6];
};

struct thread {
    _Alignas(64) struct registers registers;
    uint32_t patch;
    /* The real signal handler sets these. */
    volatile bool attention; /* the scheduler must look before the program runs */
    volatile bool interrupt; /* a signal is ready for delivery, so no syscall may start */
    uint8_t gate;

    bool is_at_event; /* the program has not run since this thread's last event */
    bool is_live;
    bool has_started;              /* the trace knows of it */
    bool is_awaited;               /* by a parent in vfork, which frees the slot */
    _Atomic uint32_t is_in_kernel; /* the kernel clears it once the slot can be reused */
    uint32_t tid;
    uint32_t outer_tid;
    struct process *process;
    uint64_t last_event_time;
    const struct legacy_call *legacy_call; /* while it is in a syscall made by int 0x80 */
};

_Static_assert(offsetof(struct thread, patch) == THREAD_PATCH &&
                   offsetof(struct thread, attention) == THREAD_ATTENTION &&
                   offsetof(struct thread, interrupt) == THREAD_INTERRUPT &&
                   offsetof(struct thread, gate) == THREAD_GATE,
               "entry.h describes struct thread");

#define FOLLOWED_NAMESPACES (CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUSER)

/* Whether its ids, or its children's, may differ from the outer ones. */
static inline bool process_is_nested(const struct process *process) {
    return (process->new_namespaces & CLONE_NEWPID) != 0;
}

static inline struct thread *thread_current(void) {
    uint64_t stack;
    __asm__("mov %%rsp, %0" : "=r"(stack));
    return as_pointer(align_down(stack, THREAD_SLOT_BYTES) + THREAD_IN_SLOT);
}

/* THREAD_PART(type, name) declares name(thread), which gives that thread's own copy of the type. It starts as
 * zeros. One source file also says THREAD_PART_STORAGE(name).
 *
 * The linker lays a model of every part out at RUNTIME_DATA, and the same layout follows each struct thread.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name */
#define THREAD_PART(type, name)                                                                              \
    extern type name##_model __attribute__((visibility("hidden")));                                          \
    static inline type *name(const struct thread *thread) {                                                  \
        return as_pointer(as_address(thread + 1) + (as_address(&name##_model) - RUNTIME_DATA));              \
    }                                                                                                        \
    _Static_assert(_Alignof(type) <= _Alignof(struct thread), "a part is aligned as its model is")
#define THREAD_PART_STORAGE(name)                                                                            \
    __typeof__(name##_model) name##_model __attribute__((section(".bss.thread_parts")))
/* NOLINTEND(bugprone-macro-parentheses) */
