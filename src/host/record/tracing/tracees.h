/* The recorded threads that other recorded threads trace; core/channel/tracing.h has the scheme. We are their
 * real tracer, and keep for each what the kernel would. */
#pragma once

#include <sys/resource.h>
#include <sys/user.h>

#include "host/process/pid_view.h"
#include "host/record/channel/inbox.h"

/* Added to the SIGTRAP of a syscall stop, for a tracer that has asked. */
#define SYSCALL_STOP_MARK 0x80
#define SYSCALL_STOP (SIGTRAP | SYSCALL_STOP_MARK)

struct thread_name {
    pid_t pid;
    pid_t tid;
};

enum tracee_state {
    TRACEE_RUNNING, /* as far as its tracer knows */
    TRACEE_STOPPED, /* in a report */
    TRACEE_LISTENING,
    TRACEE_EXITING, /* in the kernel's own stop for that */
    TRACEE_DEAD,
};

struct tracee {
    struct thread_name name;
    struct thread_name tracer;          /* zeros once it has none, and is to be let go at its next report */
    const struct user_mailbox *mailbox; /* the tracer's */
    uint32_t tracer_depth;              /* in pid namespaces */
    struct pid_chain ids;
    struct pid_chain group; /* as it was at its last stop */
    pid_t parent;
    uid_t user;
    int memory; /* its file in /proc */
    bool is_seized;
    bool is_starting; /* the kernel has yet to stop it for being a new child */
    uint32_t options;
    uint32_t real_options;
    uint32_t resume_flags;
    enum tracee_state state;

    bool begins_to_listen;

    /* What it has yet to stop for. */
    bool is_summoned;
    bool is_interrupted;
    bool has_job_news;         /* its process has been stopped or continued */
    VECTOR(siginfo_t) signals; /* those that the runtime has no handler for */

    int job_signal;    /* by which its process is stopped, or 0 */
    int passed_signal; /* the tracer has seen it, and it will come again to take effect */
    pid_t former_tid;  /* before its last exec, as its tracer saw it */

    int32_t interruption; /* of its present syscall */

    /* Its stop, or its end. */
    int status;
    bool has_news; /* no wait has taken it */
    bool has_signal_info;
    struct rusage usage;
    struct tracee_report report;
    struct user_regs_struct real_registers;
    struct user_regs_struct registers; /* the program's */
};

struct tracees {
    struct segments *segments;
    VECTOR(struct tracee *) all;
    VECTOR(pid_t) early_children; /* stopped at their start, before their parent's word of them */
};

struct tracee *tracees_find(const struct tracees *tracees, pid_t tid);

/* Lists a thread that we trace already. */
struct tracee *tracees_add(struct tracees *tracees, pid_t tid);
void tracees_remove(struct tracees *tracees, struct tracee *tracee);

/* After an exec, its memory is another. */
void tracees_open_memory(struct tracee *tracee);

/* Whether a process with that mailbox may trace a thread. The sender has asked the kernel, but only one of
 * our own user is taken at its word. */
bool tracees_may_trace(const struct tracees *tracees, const struct user_mailbox *mailbox, pid_t tracer,
                       pid_t tid);

/* Has a running thread report soon. */
void tracees_summon(struct tracee *tracee);
siginfo_t tracees_summons(void);

/* Gives it a status for its tracer to wait for, and tells that. */
void tracees_announce(struct tracees *tracees, struct tracee *tracee, int status);

/* Has the threads of a process that are in a wait look again. */
void tracees_wake_waiters(struct tracees *tracees, pid_t pid);

/* The id by which its tracer knows it. */
static inline pid_t tracee_seen_tid(const struct tracee *tracee) {
    return pid_chain_at(&tracee->ids, tracee->tracer_depth);
}

/* Its process group, as its tracer sees that. */
pid_t tracees_seen_group(struct tracee *tracee);

/* The id by which its tracer knows a thread that it sees as `id`. */
pid_t tracees_translate(const struct tracee *tracee, pid_t id);

static inline bool tracee_has_more(const struct tracee *tracee) {
    return tracee->is_interrupted || tracee->has_job_news || tracee->signals.count > 0;
}

/* A field of a thread's status in /proc that is a set of signals. */
uint64_t tracees_signal_set(const char *status, const char *name);
