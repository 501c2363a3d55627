/* Syscalls and forks at which a run can be asked to stop.
 *
 * The entry to a syscall is found as a breakpoint is, before its step. A return or a fork is found as a
 * watchpoint is, after it. The run's result has the same reasons, and says what was caught. */
#pragma once

#include "core/format/records.h"

struct replica;
struct task;

#define CATCHABLE_SYSCALLS 1024

struct catches {
    bool forks;
    bool has_syscalls;
    bool has_all_syscalls;
    bool syscalls[CATCHABLE_SYSCALLS]; /* by number */
};

enum caught_kind { CAUGHT_NOTHING, CAUGHT_ENTRY, CAUGHT_RETURN, CAUGHT_FORK, CAUGHT_VFORK };

struct caught {
    enum caught_kind kind;
    uint32_t syscall;
    uint32_t child; /* a pid, as the trace lists it */
    bool has_entry; /* the call's entry would be caught just before this same step */
};

/* For a thread that stands at an event: what is caught before its step, and what will be after. `catches` may
 * be NULL. */
struct caught catches_before(const struct catches *catches, const struct task *task,
                             const struct event_record *event);
struct caught catches_after(const struct catches *catches, const struct replica *replica,
                            const struct event_record *event);
