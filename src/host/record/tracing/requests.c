#include "host/record/tracing/requests.h"

#include <asm/prctl.h>
#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#include "host/record/tracing/attachments.h"
#include "host/record/tracing/registers.h"
#include "host/record/tracing/reports.h"
#include "host/record/tracing/waits.h"

#define THREAD_AREA_BYTES 16
#define RSEQ_CONFIGURATION_BYTES 24

/* A request about a thread that is stopped. `head` is our own copy, and `bytes` has EXCHANGE_BYTES. */
struct job {
    struct tracees *tracees;
    struct tracee *tracee;
    struct exchange_head *head;
    uint8_t *bytes;
};

static int64_t give(const struct job *job, const void *bytes, size_t size) {
    memcpy(job->bytes, bytes, size);
    job->head->size = size;
    return 0;
}

/* For a request whose data points to `size` bytes of output, or with 0 to input. */
static int64_t pass_on(const struct job *job, size_t size) {
    job->head->size = size;
    return sys(SYS_ptrace, job->head->request, job->tracee->name.tid, job->head->address, job->bytes);
}

static int64_t pass_with_registers(const struct job *job, size_t size) {
    job->head->size = size;
    return registers_request(job->tracee, job->head->request, job->head->address, as_address(job->bytes));
}

static int64_t access_memory(const struct job *job) {
    const struct exchange_head *head = job->head;
    if (head->address + sizeof head->data > RESERVED_START && head->address < RESERVED_END) {
        return -EIO;
    }
    return head->request == PTRACE_PEEKTEXT || head->request == PTRACE_PEEKDATA
               ? pass_on(job, sizeof head->data)
               : sys(SYS_ptrace, head->request, job->tracee->name.tid, head->address, head->data);
}

static int64_t access_register_set(const struct job *job) {
    struct exchange_head *head = job->head;
    struct iovec part = {job->bytes, head->data};
    if (head->data > EXCHANGE_BYTES) {
        return -EINVAL;
    }
    int64_t result = registers_request(job->tracee, head->request, head->address, as_address(&part));
    job->tracee->report.has_new_xstate |= head->request == PTRACE_SETREGSET && head->address != NT_PRSTATUS;
    head->data = part.iov_len;
    head->size = head->request == PTRACE_GETREGSET ? part.iov_len : 0;
    return result;
}

static int64_t access_base(const struct job *job) {
    struct exchange_head *head = job->head;
    const struct user_regs_struct *registers = &job->tracee->registers;
    if (head->data == ARCH_GET_FS || head->data == ARCH_GET_GS) {
        return give(job, head->data == ARCH_GET_FS ? &registers->fs_base : &registers->gs_base,
                    sizeof(uint64_t));
    }
    return head->data == ARCH_SET_FS || head->data == ARCH_SET_GS
               ? registers_request(job->tracee, head->request, head->address, head->data)
               : -EINVAL;
}

static int64_t peek_signals(const struct job *job) {
    struct __ptrace_peeksiginfo_args arguments;
    memcpy(&arguments, job->bytes, sizeof arguments);
    const int32_t most = EXCHANGE_BYTES / sizeof(siginfo_t);
    arguments.nr = arguments.nr > most ? most : arguments.nr;
    int64_t count = sys(SYS_ptrace, PTRACE_PEEKSIGINFO, job->tracee->name.tid, &arguments, job->bytes);
    job->head->size = count > 0 ? (uint64_t)count * sizeof(siginfo_t) : 0;
    return count;
}

static int64_t access_signals(const struct job *job) {
    struct tracee_report *report = &job->tracee->report;
    uint64_t request = job->head->request;
    bool is_mask = request == PTRACE_GETSIGMASK || request == PTRACE_SETSIGMASK;
    void *field = is_mask ? (void *)&report->blocked : &report->signal;
    size_t size = is_mask ? sizeof report->blocked : sizeof report->signal;
    if (is_mask ? job->head->address != size : !job->tracee->has_signal_info) {
        return -EINVAL;
    }
    if (request == PTRACE_GETSIGMASK || request == PTRACE_GETSIGINFO) {
        return give(job, field, size);
    }
    memcpy(field, job->bytes, size);
    report->blocked &= ~UNBLOCKABLE_SIGNALS;
    return 0;
}

static int64_t access_syscall(const struct job *job) {
    struct syscall_info info;
    if (job->head->request == PTRACE_GET_SYSCALL_INFO) {
        size_t size = registers_describe_syscall(job->tracee, &info);
        give(job, &info, min_u64(size, job->head->address));
        return (int64_t)size;
    }
    /* A kernel that lacks the request says EIO. */
    int64_t refusal = sys(SYS_ptrace, REQUEST_SET_SYSCALL_INFO, job->tracee->name.tid, 0, NULL);
    memcpy(&info, job->bytes, sizeof info);
    return refusal == -EIO || job->head->address < sizeof info ? refusal
                                                               : registers_change_syscall(job->tracee, &info);
}

/* The kernel checks the program's setting and puts it in its own terms, and then has the runtime's back. */
static int64_t access_dispatch(const struct job *job) {
    pid_t tid = job->tracee->name.tid;
    bool is_change = job->head->request == REQUEST_SET_USER_DISPATCH;
    struct user_dispatch *setting = &job->tracee->report.dispatch;
    struct user_dispatch real;
    int64_t result = sys(SYS_ptrace, REQUEST_GET_USER_DISPATCH, tid, job->head->address, &real);
    if (result == 0) {
        result = sys(SYS_ptrace, REQUEST_SET_USER_DISPATCH, tid, sizeof real,
                     is_change ? (void *)job->bytes : setting);
    }
    if (result != 0) {
        return result;
    }
    sys(SYS_ptrace, REQUEST_GET_USER_DISPATCH, tid, sizeof real, setting);
    sys(SYS_ptrace, REQUEST_SET_USER_DISPATCH, tid, sizeof real, &real);
    return is_change ? 0 : give(job, setting, sizeof *setting);
}

static int64_t resume(const struct job *job, uint32_t flags) {
    if (job->head->data >= NSIG) {
        return -EIO;
    }
    job->tracee->resume_flags = flags;
    if (job->head->request == PTRACE_DETACH) {
        reports_detach(job->tracees, job->tracee, (int)job->head->data);
    } else {
        reports_resume(job->tracees, job->tracee, (int)job->head->data);
    }
    return 0;
}

/* The kernel listens only in a stop of the same kind, which the thread reaches without leaving the kernel. */
static int64_t listen_for_job(const struct job *job) {
    struct tracee *tracee = job->tracee;
    if (!tracee->is_seized || tracee->status >> 16 != PTRACE_EVENT_STOP) {
        return -EIO;
    }
    tracee->has_news = false;
    tracee->state = TRACEE_LISTENING;
    tracee->begins_to_listen = true;
    ptrace(PTRACE_INTERRUPT, tracee->name.tid, NULL, NULL);
    ptrace(PTRACE_CONT, tracee->name.tid, NULL, NULL);
    return 0;
}

static int64_t set_options(const struct job *job) {
    int64_t result = attachments_check_options(job->head->data);
    if (result == 0) {
        job->tracee->options = (uint32_t)job->head->data;
        reports_apply_options(job->tracee);
    }
    return result;
}

static int64_t control(const struct job *job) {
    switch (job->head->request) {
    case PTRACE_CONT:
    case PTRACE_DETACH:
        return resume(job, 0);
    case PTRACE_SYSCALL:
        return resume(job, RESUME_TO_SYSCALL);
    case PTRACE_SINGLESTEP:
    case PTRACE_SINGLEBLOCK:
        return resume(job, RESUME_FOR_STEP);
    case PTRACE_SYSEMU:
        return resume(job, RESUME_WITHOUT_SYSCALL);
    case PTRACE_SYSEMU_SINGLESTEP:
        return resume(job, RESUME_WITHOUT_SYSCALL | RESUME_FOR_STEP);
    case PTRACE_LISTEN:
        return listen_for_job(job);
    case PTRACE_SETOPTIONS:
    case REQUEST_OLD_SET_OPTIONS:
        return set_options(job);
    default:
        return -EIO;
    }
}

static int64_t serve_stopped(const struct job *job) {
    struct exchange_head *head = job->head;
    struct tracee *tracee = job->tracee;
    switch (head->request) {
    case PTRACE_PEEKTEXT:
    case PTRACE_PEEKDATA:
    case PTRACE_POKETEXT:
    case PTRACE_POKEDATA:
        return access_memory(job);
    case PTRACE_PEEKUSER:
        return pass_with_registers(job, sizeof head->data);
    case PTRACE_POKEUSER:
        return registers_request(tracee, head->request, head->address, head->data);
    case PTRACE_GETREGS:
        return give(job, &tracee->registers, sizeof tracee->registers);
    case PTRACE_SETREGS:
        return pass_with_registers(job, 0);
    case PTRACE_GETFPREGS:
        return pass_on(job, sizeof(struct user_fpregs_struct));
    case PTRACE_SETFPREGS:
        tracee->report.has_new_xstate = true;
        return pass_on(job, 0);
    case PTRACE_GETREGSET:
    case PTRACE_SETREGSET:
        return access_register_set(job);
    case PTRACE_ARCH_PRCTL:
        return access_base(job);
    case PTRACE_GET_THREAD_AREA:
        return pass_on(job, THREAD_AREA_BYTES);
    case PTRACE_SET_THREAD_AREA:
        return pass_on(job, 0);
    case REQUEST_GET_RSEQ_CONFIGURATION:
        head->address = min_u64(head->address, RSEQ_CONFIGURATION_BYTES);
        return pass_on(job, head->address);
    case PTRACE_GETEVENTMSG:
        return give(job, &tracee->report.event_message, sizeof tracee->report.event_message);
    case PTRACE_PEEKSIGINFO:
        return peek_signals(job);
    case PTRACE_GETSIGINFO:
    case PTRACE_SETSIGINFO:
    case PTRACE_GETSIGMASK:
    case PTRACE_SETSIGMASK:
        return access_signals(job);
    case PTRACE_GET_SYSCALL_INFO:
    case REQUEST_SET_SYSCALL_INFO:
        return access_syscall(job);
    case REQUEST_GET_USER_DISPATCH:
    case REQUEST_SET_USER_DISPATCH:
        return access_dispatch(job);
    default:
        return control(job);
    }
}

static int64_t interrupt(struct tracee *tracee) {
    if (!tracee->is_seized) {
        return -EIO;
    }
    tracee->is_interrupted = true;
    if (tracee->state == TRACEE_LISTENING && !tracee->begins_to_listen) {
        ptrace(PTRACE_INTERRUPT, tracee->name.tid, NULL, NULL);
    }
    tracees_summon(tracee);
    return 0;
}

static int64_t serve_tracee(const struct job *job) {
    struct tracee *tracee = job->tracee;
    siginfo_t unused;
    if (job->head->request == PTRACE_KILL) {
        return sys(SYS_tgkill, tracee->name.pid, tracee->name.tid, SIGKILL);
    }
    if (job->head->request == PTRACE_INTERRUPT) {
        return interrupt(tracee);
    }
    /* SIGKILL ends a stop, and may have led to the next before we have heard. */
    if ((tracee->state != TRACEE_STOPPED && tracee->state != TRACEE_EXITING) ||
        ptrace(PTRACE_GETSIGINFO, tracee->name.tid, NULL, &unused) != 0 ||
        (tracee->state == TRACEE_STOPPED && unused.si_code >> 8 == PTRACE_EVENT_EXIT)) {
        return -ESRCH;
    }
    return serve_stopped(job);
}

static bool serve_ptrace(struct tracees *tracees, const struct tracing_context *context,
                         const struct request *request, struct exchange_head *head, uint8_t *bytes) {
    if (head->request == PTRACE_TRACEME || head->request == PTRACE_ATTACH || head->request == PTRACE_SEIZE) {
        return attachments_serve(tracees, context, request, head);
    }
    struct tracee *tracee = tracees_find(tracees, pid_view_find(&request->view, (pid_t)head->target));
    if (tracee == NULL) {
        return false;
    }
    bool is_tracer =
        tracee->tracer.pid == (pid_t)request->pid && tracee->tracer.tid == (pid_t)request->message.tid &&
        (request->mailbox == tracee->mailbox || request->mailbox == tracees->segments->mailboxes.items[0] ||
         tracees_may_trace(tracees, request->mailbox, tracee->tracer.pid, tracee->name.tid));
    head->result = is_tracer ? serve_tracee(&(struct job){tracees, tracee, head, bytes}) : -ESRCH;
    return true;
}

bool tracing_serve(struct tracees *tracees, const struct tracing_context *context,
                   const struct request *request) {
    if (request->message.value < 0 || request->message.value >= MAX_EXCHANGES) {
        return false;
    }
    struct exchange *exchange = &request->mailbox->memory->exchanges[request->message.value];
    struct exchange_head head = *(volatile struct exchange_head *)&exchange->head;
    head.size = 0;
    if (request->message.kind == MESSAGE_WAIT) {
        head.result = waits_serve(tracees, request, &head, (struct tracee_news *)exchange->bytes);
    } else if (!serve_ptrace(tracees, context, request, &head, exchange->bytes)) {
        return false;
    }
    exchange->head = head;
    return true;
}
