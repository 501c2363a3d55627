/* The ways into and out of the runtime. While a thread is inside, the program's general registers are in its
 * struct thread and its vector registers are untouched. Also included by entry.S. */
#pragma once

#include "core/channel/layout.h"

/* Offsets in struct thread. */
#define THREAD_PATCH 160
#define THREAD_ATTENTION 164
#define THREAD_INTERRUPT 165
#define THREAD_GATE 166

/* The ways in which entry_syscall can enter the kernel. */
#define GATE_PLAIN 0
#define GATE_FILTERED 1 /* the only one at which the kernel applies the program's seccomp filters */
#define GATE_LEGACY 2   /* int 0x80 */
#define GATE_COUNT 3
#define GATE_BYTES 32

/* The room after it for the parts of other modules. */
#define THREAD_PARTS_BYTES 0x1900

/* Offsets in struct entry_handlers. */
#define HANDLER_FROM_PATCH 0
#define HANDLER_FROM_TRAP 8
#define HANDLER_LEAVE 16
#define HANDLER_START_CHILD 24

/* The result of a program's syscall that did not start, or that the kernel would restart after a handler. */
#define RESULT_RESTART (-512)
/* That of one which the program's seccomp filter answered with SIGSYS. */
#define RESULT_TRAPPED (-513)

#ifndef __ASSEMBLER__
#include "core/base/guarded_copy.h"

#pragma GCC visibility push(hidden)

struct thread;

/* Jumped to by a jump page, with the number of its patch in eax. The program's rax is in entry_spilled_rax,
 * and its other registers are live. */
void entry_from_patch(void);
extern uint64_t entry_spilled_rax;

/* The real signal handler returns to these, having saved the program's registers. */
void entry_from_trap(void);
_Noreturn void entry_leave(void);

/* Goes back to the program with other flags. */
_Noreturn void entry_step(uint64_t flags);

/* Calls `function` on the stack of `thread`, which makes that the current one. */
_Noreturn void entry_become(struct thread *thread, void (*function)(void));

/* From the last look at `attention` to the jump into the program. It may be restarted at entry_leave, on the
 * thread's stack. */
extern const char entry_resume_start[], entry_resume_end[];

/* Makes a syscall for the program, by the thread's gate, unless `interrupt` is set. Until the kernel has
 * finished with it, the handler can divert it to entry_syscall_abort. */
int64_t entry_syscall(uint64_t number, const uint64_t arguments[6]);
extern const char entry_syscall_start[], entry_syscall_end[], entry_syscall_abort[];

/* Each gate's code is the same as the first's, GATE_BYTES further on. This gives the first's address for any.
 */
static inline uint64_t entry_fold_gates(uint64_t pc) {
    uint64_t offset = pc - as_address(entry_syscall_start);
    return offset < GATE_COUNT * (uint64_t)GATE_BYTES ? pc - align_down(offset, GATE_BYTES) : pc;
}

/* The same for a call of the runtime's own. */
int64_t entry_own_syscall(uint64_t number, const uint64_t arguments[6]);
extern const char entry_own_syscall_start[], entry_own_syscall_end[];

/* Makes a clone or clone3 call. If `child` is not NULL, the child continues in `start_child`, on its own
 * stack. */
int64_t entry_clone(uint64_t number, const uint64_t arguments[6], struct thread *child);

/* Forks by way of a child that ends at once, and that sends no signal. Returns 0 in the new process.
 * Otherwise returns the child to reap, and sets *orphan to the new process. The two share the caller's
 * descriptors. */
int64_t entry_fork_orphan(int64_t *orphan);

/* Switches to a signal context. */
_Noreturn void entry_signal_return(const void *context);

/* These touch the program's memory, and return false if that faults. */
bool entry_probe(uint64_t address);
bool entry_xsave(uint64_t address, uint64_t mask);
bool entry_xsavec(uint64_t address, uint64_t mask);
bool entry_fxsave(uint64_t address);
bool entry_fnstenv(uint64_t address);
bool entry_fnstenv_short(uint64_t address);
bool entry_fnsave(uint64_t address);
bool entry_fnsave_short(uint64_t address);
extern const char entry_access_start[], entry_access_end[];

/* What entry.S calls. They are set once, before the program first runs. */
struct entry_handlers {
    void (*from_patch)(void);
    void (*from_trap)(void);
    void (*leave)(void);
    void (*start_child)(void); /* does not return */
};

extern struct entry_handlers entry_handlers;

_Static_assert(offsetof(struct entry_handlers, from_trap) == HANDLER_FROM_TRAP &&
                   offsetof(struct entry_handlers, leave) == HANDLER_LEAVE &&
                   offsetof(struct entry_handlers, start_child) == HANDLER_START_CHILD,
               "the offsets above describe the handlers");

#pragma GCC visibility pop
#endif
