#include "host/record/tracing/tracees.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "core/channel/adoption.h"
#include "host/process/proc_status.h"

struct tracee *tracees_find(const struct tracees *tracees, pid_t tid) {
    VECTOR_EACH(tracee, &tracees->all) {
        if ((*tracee)->name.tid == tid && (*tracee)->state != TRACEE_DEAD) {
            return *tracee;
        }
    }
    return NULL;
}

void tracees_open_memory(struct tracee *tracee) {
    int directory = proc_status_open_directory(tracee->name.tid);
    sys(SYS_close, tracee->memory);
    tracee->memory = openat(directory, "mem", O_RDWR | O_CLOEXEC);
    sys(SYS_close, directory);
}

struct tracee *tracees_add(struct tracees *tracees, pid_t tid) {
    char *status = proc_status_read(tid);
    struct tracee tracee = {.name = {(pid_t)proc_status_number(status, "Tgid"), tid},
                            .parent = (pid_t)proc_status_number(status, "PPid"),
                            .user = (uid_t)proc_status_number(status, "Uid"),
                            .ids = pid_chain_read(tid, "NSpid"),
                            .memory = -1};
    free(status);
    tracees_open_memory(&tracee);
    tracees->segments->tables->tracee_count++;
    return VECTOR_PUSH(&tracees->all, heap_copy(&tracee, sizeof tracee));
}

/* The order is kept, as it is the one in which waits find them. */
void tracees_remove(struct tracees *tracees, struct tracee *tracee) {
    size_t kept = 0;
    VECTOR_EACH(other, &tracees->all) {
        if (*other != tracee) {
            tracees->all.items[kept++] = *other;
        }
    }
    tracees->all.count = kept;
    tracees->segments->tables->tracee_count--;
    tracees_wake_waiters(tracees, tracee->tracer.pid);
    sys(SYS_close, tracee->memory);
    free(tracee->signals.items);
    free(tracee);
}

/* Whether the real, effective and saved ids of a kind are all this one. */
static bool has_only_id(const char *status, const char *kind, uint64_t id) {
    char *field = (char *)proc_status_field(status, kind);
    for (int index = 0; index < 3; index++) {
        if (*field == '\0' || strtoul(field, &field, 10) != id) {
            return false;
        }
    }
    return true;
}

/* Its files in /proc are its user's only while it is dumpable. */
static bool is_dumpable_as(pid_t tid, uid_t user) {
    int directory = proc_status_open_directory(tid);
    struct stat status;
    bool is_dumpable = fstatat(directory, "mem", &status, 0) == 0 && status.st_uid == user;
    sys(SYS_close, directory);
    return is_dumpable;
}

bool tracees_may_trace(const struct tracees *tracees, const struct user_mailbox *mailbox, pid_t tracer,
                       pid_t tid) {
    if (mailbox == tracees->segments->mailboxes.items[0] || mailbox->user == 0) {
        return true;
    }
    char *theirs = proc_status_read(tid);
    char *ours = proc_status_read(tracer);
    bool may_trace = has_only_id(theirs, "Uid", mailbox->user) &&
                     has_only_id(theirs, "Gid", proc_status_number(ours, "Gid")) &&
                     strtoull(proc_status_field(theirs, "CapPrm"), NULL, 16) == 0 &&
                     is_dumpable_as(tid, mailbox->user);
    free(theirs);
    free(ours);
    return may_trace;
}

static siginfo_t tick(void) {
    siginfo_t info = {.si_signo = SIGSEGV, .si_code = SI_TIMER};
    info.si_ptr = as_pointer(TICK_VALUE);
    return info;
}

siginfo_t tracees_summons(void) {
    siginfo_t info = tick();
    info.si_errno = SUMMONS_MARK;
    return info;
}

void tracees_summon(struct tracee *tracee) {
    if (tracee->state == TRACEE_RUNNING) {
        const siginfo_t info = tracees_summons();
        tracee->is_summoned = true;
        sys(SYS_rt_tgsigqueueinfo, tracee->name.pid, tracee->name.tid, SIGSEGV, &info);
    }
}

void tracees_wake_waiters(struct tracees *tracees, pid_t pid) {
    const siginfo_t info = tick();
    tracees->segments->tables->tracing_news++;
    for (size_t index = 0; index < MAX_WAITERS && pid != 0; index++) {
        uint64_t waiter = tracees->segments->arena->waiters[index];
        if (waiter_pid(waiter) == (uint32_t)pid) {
            sys(SYS_rt_tgsigqueueinfo, pid, (uint32_t)waiter, SIGSEGV, &info);
        }
    }
}

pid_t tracees_seen_group(struct tracee *tracee) {
    if (tracee->state != TRACEE_DEAD) {
        tracee->group = tracee->tracer_depth == 0
                            ? (struct pid_chain){1, {(uint32_t)getpgid(tracee->name.tid)}}
                            : pid_chain_read(tracee->name.tid, "NSpgid");
    }
    return pid_chain_at(&tracee->group, tracee->tracer_depth);
}

pid_t tracees_translate(const struct tracee *tracee, pid_t id) {
    if (tracee->ids.count == tracee->tracer_depth + 1) {
        return id;
    }
    const struct pid_view view = pid_view_open(tracee->name.pid, &tracee->ids, NULL);
    const struct pid_chain chain = pid_chain_read(pid_view_find(&view, id), "NSpid");
    pid_view_close(&view);
    return pid_chain_at(&chain, tracee->tracer_depth);
}

void tracees_announce(struct tracees *tracees, struct tracee *tracee, int status) {
    tracee->status = status;
    tracee->has_news = true;
    tracees_seen_group(tracee);
    bool is_job_stop = WIFSTOPPED(status) && (!tracee->has_signal_info || status >> 16 == PTRACE_EVENT_STOP);
    siginfo_t info = {.si_signo = SIGCHLD,
                      .si_code =
                          DISGUISED_CHILD_CODE - (is_job_stop ? CLD_STOPPED : tracing_child_code(status))};
    info.si_errno = tracee_seen_tid(tracee);
    info.si_uid = tracee->user;
    info.si_status = is_job_stop ? tracee->job_signal : tracing_child_status(status);
    info.si_status &= WIFSTOPPED(status) ? 0x7f : 0xff;
    sys(SYS_rt_sigqueueinfo, tracee->tracer.pid, SIGCHLD, &info);
    tracees_wake_waiters(tracees, tracee->tracer.pid);
}

uint64_t tracees_signal_set(const char *status, const char *name) {
    return strtoull(proc_status_field(status, name), NULL, 16);
}
