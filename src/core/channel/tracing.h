/* How one recorded process traces another. To the kernel the supervisor is the tracer, and it serves the
 * recorded tracer's requests and waits. So that one never sees the runtime, and the tracee obeys nobody but
 * its real tracer.
 *
 * A tracee stops at an event, without the token: it runs int3 in the runtime, with a report in rdi. */
#pragma once

#include <signal.h>
#include <sys/wait.h>

#include "core/base/registers.h"
#include "core/channel/signal_sets.h"

/* What the kernel leaves in rax while a signal decides what becomes of an interrupted syscall. */
enum restart_code {
    RESTART_IF_ASKED = -512,
    RESTART_ALWAYS = -513,
    RESTART_UNLESS_HANDLED = -514,
    RESUME_UNLESS_HANDLED = -516,
};

#define NOT_IN_SYSCALL (-1)

/* A tick with this in si_errno summons a thread to report. A forged one costs it a report that nobody hears.
 */
#define SUMMONS_MARK 1

enum report_kind {
    REPORT_INQUIRY, /* it only wants the answer */
    REPORT_SUMMONED,
    REPORT_SIGNAL,
    REPORT_SYSCALL_ENTRY,
    REPORT_SYSCALL_EXIT,
    REPORT_EVENT,
    REPORT_HANDLER, /* a single step has come to a signal handler */
};

/* How the tracer last let a thread go. */
enum resume_flag {
    RESUME_TO_SYSCALL = 1,
    RESUME_WITHOUT_SYSCALL = 2,
    RESUME_FOR_STEP = 4,
};

/* A thread's Syscall User Dispatch, as ptrace passes it. */
struct user_dispatch {
    uint64_t mode;
    uint64_t selector;
    uint64_t start;
    uint64_t size;
};

struct tracee_report {
    uint32_t kind;
    uint32_t event; /* a PTRACE_EVENT */
    uint64_t event_message;

    /* The tracer may change these. The signal's number is 0 if there is none to deliver. */
    struct registers registers;
    int64_t syscall;
    uint64_t blocked;
    siginfo_t signal;
    struct user_dispatch dispatch;

    /* The answer. */
    uint32_t options;
    uint32_t resume_flags;
    int32_t interruption; /* how the kernel broke off its syscall: a restart code, -EINTR or 0 */
    bool is_answered;
    bool is_attached;
    bool has_stopped;
    bool has_new_xstate;
    bool has_more; /* for it to report */
};

#define MAX_EXCHANGES 32
#define EXCHANGE_BYTES (16 * KIB)

/* The arguments and the result of a tracer's ptrace, with what they point to; or those of its waitid. */
struct exchange_head {
    uint64_t request;
    uint64_t target;
    uint64_t address;
    uint64_t data;
    int64_t result;
    uint64_t size;
};

struct exchange {
    struct exchange_head head;
    _Alignas(uint64_t) uint8_t bytes[EXCHANGE_BYTES];
};

enum wait_result { WAIT_NO_TRACEE, WAIT_NOT_YET, WAIT_FOUND };

/* What a wait finds. */
struct tracee_news {
    int32_t tid;
    int32_t status;
    uint32_t user;
    uint64_t usage[18]; /* a struct rusage */
};

/* Only a process itself can send a SIGCHLD with one of the kernel's codes. So the supervisor subtracts the
 * code from this, and the runtime puts it back. The pid comes in si_errno, as the kernel
 * would clear it on the way into a pid namespace. */
#define DISGUISED_CHILD_CODE (-0x5200)

static inline bool tracing_is_disguised(int number, int code) {
    return number == SIGCHLD && code < DISGUISED_CHILD_CODE && code >= DISGUISED_CHILD_CODE - CLD_CONTINUED;
}

static inline void tracing_remove_disguise(siginfo_t *info) {
    if (tracing_is_disguised(info->si_signo, info->si_code)) {
        info->si_code = DISGUISED_CHILD_CODE - info->si_code;
        info->si_pid = info->si_errno;
        info->si_errno = 0;
    }
}

/* What a siginfo_t says of a tracee's wait status. */
static inline int tracing_child_code(int status) {
    if (WIFSTOPPED(status)) {
        return CLD_TRAPPED;
    }
    if (WIFEXITED(status)) {
        return CLD_EXITED;
    }
    return WCOREDUMP(status) ? CLD_DUMPED : CLD_KILLED;
}

static inline int tracing_child_status(int status) {
    return WIFSIGNALED(status) ? WTERMSIG(status) : status >> 8;
}

/* Older system headers lack these. */
#define REQUEST_OLD_SET_OPTIONS 21
#define REQUEST_GET_RSEQ_CONFIGURATION 0x420f
#define REQUEST_SET_USER_DISPATCH 0x4210
#define REQUEST_GET_USER_DISPATCH 0x4211
#define REQUEST_SET_SYSCALL_INFO 0x4212

struct syscall_info {
    uint8_t operation;
    uint8_t reserved;
    uint16_t flags;
    uint32_t architecture;
    uint64_t instruction_pointer;
    uint64_t stack_pointer;
    union {
        struct {
            uint64_t number;
            uint64_t arguments[6];
            uint32_t filter_data;
        } entry;
        struct {
            int64_t result;
            uint8_t is_error;
        } exit;
    };
};
