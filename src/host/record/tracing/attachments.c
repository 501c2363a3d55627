#include "host/record/tracing/attachments.h"

#include <errno.h>
#include <sys/ptrace.h>

#include "host/process/proc_status.h"
#include "host/record/tracing/stops.h"

/* The runtime depends on the program's filters being as it knows them, so they cannot be suspended. */
int64_t attachments_check_options(uint64_t options) {
    if (options & ~(uint64_t)PTRACE_O_MASK) {
        return -EINVAL;
    }
    return options & PTRACE_O_SUSPEND_SECCOMP ? -EPERM : 0;
}

static pid_t status_number(pid_t tid, const char *name) {
    char *status = proc_status_read(tid);
    pid_t number = (pid_t)proc_status_number(status, name);
    free(status);
    return number;
}

/* Returns NULL if it has a tracer, or we may not be one. */
static struct tracee *take(struct tracees *tracees, const struct tracing_context *context, pid_t tid,
                           uint32_t options) {
    struct tracee *tracee = tracees_find(tracees, tid);
    /* Others may learn of a tracer's end before we do. */
    if (tracee != NULL && tracee->tracer.pid != 0 && !proc_status_is_live(tracee->tracer.tid)) {
        stops_end_tracer(tracees, tracee->tracer);
        tracee = tracees_find(tracees, tid);
    }
    if (tracee != NULL) {
        return tracee->tracer.pid == 0 ? tracee : NULL;
    }
    long real_options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | (options & PTRACE_O_TRACEEXIT);
    if (!context->is_in_exec(context->supervisor, tid) &&
        ptrace(PTRACE_SEIZE, tid, NULL, real_options) != 0) {
        return NULL;
    }
    return tracees_add(tracees, tid);
}

static int64_t attach(struct tracees *tracees, const struct tracing_context *context, pid_t tid,
                      const struct tracee *terms) {
    struct tracee *tracee = take(tracees, context, tid, terms->options);
    if (tracee == NULL) {
        return -EPERM;
    }
    tracee->tracer = terms->tracer;
    tracee->tracer_depth = terms->tracer_depth;
    tracee->mailbox = terms->mailbox;
    tracee->is_seized = terms->is_seized;
    tracee->options = terms->options;
    tracee->resume_flags = 0;
    tracees_summon(tracee);
    tracees_wake_waiters(tracees, tracee->tracer.pid);
    return 0;
}

/* The sender names the thread that made it, which may have ended since. */
static bool serve_offer(struct tracees *tracees, const struct tracing_context *context,
                        const struct request *request, struct exchange_head *head) {
    pid_t tid = (pid_t)request->message.tid;
    struct tracee terms = {.tracer = {status_number(tid, "PPid"), (pid_t)head->target}};
    if (!context->is_recorded(context->supervisor, terms.tracer.pid)) {
        return false;
    }
    if (sys(SYS_tgkill, terms.tracer.pid, terms.tracer.tid, 0) != 0) {
        terms.tracer.tid = terms.tracer.pid;
    }
    terms.tracer_depth = pid_chain_read(terms.tracer.pid, "NSpid").count - 1;
    terms.mailbox = segments_mailbox_for(tracees->segments, terms.tracer.tid);
    head->result = terms.mailbox == NULL ? -EPERM : attach(tracees, context, tid, &terms);
    return true;
}

bool attachments_serve(struct tracees *tracees, const struct tracing_context *context,
                       const struct request *request, struct exchange_head *head) {
    if (head->request == PTRACE_TRACEME) {
        return serve_offer(tracees, context, request, head);
    }
    pid_t tid = pid_view_find(&request->view, (pid_t)head->target);
    pid_t pid = tid > 0 ? status_number(tid, "Tgid") : 0;
    if (!context->is_recorded(context->supervisor, pid)) {
        return false;
    }
    bool is_seized = head->request == PTRACE_SEIZE;
    const struct tracee terms = {.tracer = {(pid_t)request->pid, (pid_t)request->message.tid},
                                 .mailbox = request->mailbox,
                                 .tracer_depth = request->view.depth,
                                 .is_seized = is_seized,
                                 .options = is_seized ? (uint32_t)head->data : 0};
    int64_t refusal = is_seized ? attachments_check_options(head->data) : 0;
    if (is_seized && (head->address != 0 || refusal == -EINVAL)) {
        head->result = -EIO;
    } else if (refusal != 0 || pid == terms.tracer.pid ||
               !tracees_may_trace(tracees, request->mailbox, terms.tracer.tid, tid)) {
        head->result = -EPERM;
    } else if ((head->result = attach(tracees, context, tid, &terms)) == 0 && !is_seized) {
        VECTOR_PUSH(&tracees_find(tracees, tid)->signals,
                    (siginfo_t){.si_signo = SIGSTOP, .si_code = SI_KERNEL});
    }
    return true;
}
