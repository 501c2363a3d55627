/* The threads of an address space, each in a slot with its stacks and scratch memory. */
#pragma once

#include "guest/recorder/base/thread.h"

#define SCRATCH_BYTES (1 * MIB)

/* SCRATCH_BYTES that are the thread's alone. */
uint8_t *thread_scratch(struct thread *thread);

/* Goes on in `start`, which must not return, as the first thread of a new image. */
_Noreturn void threads_start_first(void (*start)(void));

/* Makes threads of one process in the first slots, which the supervisor has mapped. */
void threads_adopt(uint32_t count);

/* A live thread of `process`, or if that is NULL of a copy of the caller's. Returns NULL without memory. */
struct thread *threads_add(struct process *process);
void threads_remove(struct thread *thread);

/* In the child of a fork, where only the caller is left. */
void threads_forget_others(void);

/* Makes the caller's syscalls trap, unless the runtime makes them. */
void threads_trap_syscalls(void);

/* Sets up what the kernel does not pass on to a new thread, and learns the caller's ids: the outer ones too,
 * unless it is nested. */
void threads_arm(void);

/* The live thread after `thread`, or with NULL the first. */
struct thread *threads_next(const struct thread *thread);

#define FOR_EACH_THREAD(item)                                                                                \
    for (struct thread *item /* NOLINT(bugprone-macro-parentheses) */ = threads_next(NULL); (item) != NULL;  \
         (item) = threads_next(item))
