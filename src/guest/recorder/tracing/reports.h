/* A traced thread's reports to the supervisor, in which it may stop. What the tracer changes meanwhile
 * becomes the effects of an event. */
#pragma once

#include "core/channel/tracing.h"
#include "guest/recorder/signals/signals.h"

/* It counts only while the thread's signals say `is_traced`. */
struct thread_tracee {
    bool is_attached;
    bool is_in_syscall;    /* `syscall` is what the kernel would have in orig_rax */
    bool forces_trap_flag; /* for a step, so that the flag is not the program's */
    uint32_t options;
    uint32_t resume_flags;
    int64_t syscall;
    /* An event to report once the syscall has returned. */
    uint32_t event;
    uint64_t event_message;
};

THREAD_PART(struct thread_tracee, tracee_of);

/* The program's own setting, which it or its tracer has made. No child or new image inherits it. */
THREAD_PART(struct user_dispatch, user_dispatch_of);

/* These are for a thread that is at an event, and fill in the report but for its kind, event and signal. They
 * leave the program's signals blocked. */
void reports_make(struct tracee_report *report);

/* For a thread that stands before its syscall instruction, which the tracer sees as inside the call. The
 * report keeps the call's number, and the result and the return address that the tracer has left. */
void reports_make_in_syscall(struct tracee_report *report);

/* Never stops, and needs no event. */
void reports_inquire(struct tracee_report *report);

/* Records the thread's registers as an event of their own, after changing them to these. */
void reports_set_registers(const struct registers *registers);

static inline bool tracee_wants_event(const struct thread *thread, uint32_t event) {
    return signals_of(thread)->is_traced && (tracee_of(thread)->options >> event & 1);
}
