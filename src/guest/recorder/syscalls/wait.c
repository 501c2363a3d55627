/* wait4 and waitid. The kernel knows the caller's children, and the supervisor its tracees. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "guest/recorder/signals/signals.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/child_usage.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/tracing/exchanges.h"

#define COMMON_OPTIONS ((uint32_t)(WNOHANG | WSTOPPED | WCONTINUED | __WNOTHREAD | __WALL) | __WCLONE)

struct outcome {
    int32_t status; /* for wait4 */
    siginfo_t info; /* for waitid */
    struct rusage usage;
};

static bool is_waitid(const struct call *call) {
    return call->number == SYS_waitid;
}

static uint32_t options_of(const struct call *call) {
    return (uint32_t)call->argument[is_waitid(call) ? 3 : 2];
}

/* In the terms of waitid. Returns false for a call that the kernel will refuse. */
static bool describe(const struct call *call, struct exchange_head *head) {
    uint32_t options = options_of(call);
    if (is_waitid(call)) {
        *head =
            (struct exchange_head){(uint32_t)call->argument[0], (uint32_t)call->argument[1], .data = options};
        return !(options & ~(COMMON_OPTIONS | WEXITED | WNOWAIT)) &&
               (options & (WEXITED | WSTOPPED | WCONTINUED));
    }
    int64_t pid = (int32_t)call->argument[0];
    *head = (struct exchange_head){P_PID, (uint64_t)pid, .data = options | WEXITED};
    if (pid <= 0) {
        head->request = pid == -1 ? P_ALL : P_PGID;
        head->target = (uint64_t)-pid;
    }
    return !(options & ~COMMON_OPTIONS);
}

static void describe_news(const struct tracee_news *news, struct outcome *outcome) {
    siginfo_t *info = &outcome->info;
    outcome->status = news->status;
    memcpy(&outcome->usage, news->usage, sizeof outcome->usage);
    info->si_signo = SIGCHLD;
    info->si_pid = news->tid;
    info->si_uid = news->user;
    info->si_code = tracing_child_code(news->status);
    info->si_status = tracing_child_status(news->status);
}

/* `outcome` may be NULL. */
static enum wait_result ask_supervisor(const struct exchange_head *head, struct outcome *outcome) {
    struct exchange *exchange = TABLES->tracee_count == 0 ? NULL : exchanges_begin(head);
    if (exchange == NULL) {
        return WAIT_NO_TRACEE;
    }
    enum wait_result result =
        exchanges_ask(MESSAGE_WAIT, exchange) ? (enum wait_result)exchange->head.result : WAIT_NO_TRACEE;
    if (result == WAIT_FOUND && outcome != NULL) {
        describe_news((const struct tracee_news *)exchange->bytes, outcome);
    }
    exchanges_end(exchange);
    return result;
}

/* Returns the child's pid, 0 or an error. */
static int64_t ask_kernel(const struct call *call, struct outcome *outcome) {
    const uint64_t *argument = call->argument;
    uint64_t usage = argument[is_waitid(call) ? 4 : 3] == 0 ? 0 : as_address(&outcome->usage);
    if (!is_waitid(call)) {
        return call_blocking(SYS_wait4,
                             (uint64_t[6]){argument[0], as_address(&outcome->status), argument[2], usage});
    }
    int64_t result = call_blocking(
        SYS_waitid, (uint64_t[6]){argument[0], argument[1], as_address(&outcome->info), argument[3], usage});
    return result == 0 ? outcome->info.si_pid : result;
}

/* The kernel tells a parent that its child has been stopped by a signal, unless it is also the tracer. */
static bool drop_stop_of_tracee(const struct call *call, const struct outcome *outcome, int64_t pid) {
    const struct exchange_head head = {P_PID, (uint64_t)pid, .data = WNOWAIT};
    bool is_stop = is_waitid(call) ? outcome->info.si_code == CLD_STOPPED : WIFSTOPPED(outcome->status);
    if (!is_stop || ask_supervisor(&head, NULL) == WAIT_NO_TRACEE) {
        return false;
    }
    sys(SYS_waitid, P_PID, pid, NULL, WSTOPPED | WNOHANG | __WALL);
    return true;
}

static int64_t wait_once(const struct call *call, struct outcome *outcome) {
    struct exchange_head head;
    enum wait_result tracees = describe(call, &head) ? ask_supervisor(&head, outcome) : WAIT_NO_TRACEE;
    if (tracees == WAIT_FOUND) {
        return outcome->info.si_pid;
    }
    int64_t result = ask_kernel(call, outcome);
    if (result > 0 && drop_stop_of_tracee(call, outcome, result)) {
        return RESULT_RESTART;
    }
    if (result != -ECHILD || tracees == WAIT_NO_TRACEE) {
        return result;
    }
    if (options_of(call) & WNOHANG) {
        return 0;
    }
    /* Like a wait, this is restarted after a handler that asks for it. */
    const uint32_t word = 0;
    result = call_blocking(SYS_futex, (uint64_t[6]){as_address(&word), FUTEX_WAIT_PRIVATE, word});
    return result == -EINTR ? result : RESULT_RESTART;
}

static bool store(struct call *call, uint64_t address, size_t offset, const void *object, size_t size) {
    return address == 0 || buffers_store(call, address + offset, (const uint8_t *)object + offset, size) == 0;
}

/* Whatever becomes of a waitid, the kernel writes six fields. */
static int64_t store_outcome(struct call *call, const struct outcome *outcome, int64_t result) {
    const uint64_t *argument = call->argument;
    const size_t three_fields = 3 * sizeof(int32_t);
    if (!is_waitid(call)) {
        return result <= 0 || (store(call, argument[1], 0, &outcome->status, sizeof outcome->status) &&
                               store(call, argument[3], 0, &outcome->usage, sizeof outcome->usage))
                   ? result
                   : -EFAULT;
    }
    if ((result > 0 && !store(call, argument[4], 0, &outcome->usage, sizeof outcome->usage)) ||
        !store(call, argument[2], 0, &outcome->info, three_fields) ||
        !store(call, argument[2], offsetof(siginfo_t, si_pid), &outcome->info, three_fields)) {
        return -EFAULT;
    }
    return result > 0 ? 0 : result;
}

void perform_wait(struct call *call) {
    struct outcome outcome;
    int64_t result;
    struct exchange_head head;
    if (describe(call, &head) && (head.data & (__WALL | __WCLONE)) &&
        (head.request == P_ALL || head.request == P_PGID)) {
        ARENA->has_reaper = true;
    }
    do {
        memset(&outcome, 0, sizeof outcome);
        _Atomic uint64_t *place = exchanges_await_news();
        result = wait_once(call, &outcome);
        exchanges_stop_waiting(place);
    } while (result == RESULT_RESTART && !thread_current()->interrupt);
    if (result > 0) {
        child_usage_note_real_child();
    }
    call->result =
        result == RESULT_RESTART || result == RESULT_TRAPPED ? result : store_outcome(call, &outcome, result);
}
