/* A tracer's requests. The supervisor serves those about a recorded thread, and the kernel the rest. Either
 * way, what a request points to passes through a buffer of ours. */
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/memory/objects.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/clone.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/tracing/exchanges.h"

#define PEEK_ARGUMENTS_BYTES 16
#define THREAD_AREA_BYTES 16

/* What a request reads in the tracer's memory, and where it writes. */
struct operands {
    uint64_t input;
    uint64_t size;
    uint64_t output;
    uint64_t vector; /* an iovec, whose length is set to what was used; or 0 */
};

static uint64_t input_size(const struct call *call) {
    switch (call->argument[0]) {
    case PTRACE_SETREGS:
        return sizeof(struct user_regs_struct);
    case PTRACE_SETFPREGS:
        return sizeof(struct user_fpregs_struct);
    case PTRACE_SETSIGINFO:
        return sizeof(siginfo_t);
    case PTRACE_SETSIGMASK:
        return sizeof(uint64_t);
    case PTRACE_SET_THREAD_AREA:
        return THREAD_AREA_BYTES;
    case REQUEST_SET_USER_DISPATCH:
        return sizeof(struct user_dispatch);
    case REQUEST_SET_SYSCALL_INFO:
        return min_u64(call->argument[2], sizeof(struct syscall_info));
    default:
        return 0;
    }
}

static bool find_operands(const struct call *call, struct operands *operands, struct exchange_head *head) {
    const uint64_t *argument = call->argument;
    struct iovec part;
    *operands = (struct operands){argument[3], input_size(call), argument[3], 0};
    if (argument[0] == PTRACE_PEEKSIGINFO) {
        *operands = (struct operands){argument[2], PEEK_ARGUMENTS_BYTES, argument[3], 0};
    } else if (argument[0] == PTRACE_ARCH_PRCTL) {
        operands->output = argument[2];
    } else if (argument[0] == PTRACE_GETREGSET || argument[0] == PTRACE_SETREGSET) {
        if (!user_read(&part, argument[3], sizeof part)) {
            return false;
        }
        head->data = min_u64(part.iov_len, EXCHANGE_BYTES + part.iov_len % sizeof(uint64_t));
        *operands = (struct operands){as_address(part.iov_base), 0, as_address(part.iov_base), argument[3]};
        operands->size = argument[0] == PTRACE_SETREGSET ? min_u64(head->data, EXCHANGE_BYTES) : 0;
    }
    return true;
}

/* A fault after the first only ends the list. */
static int64_t store_signals(struct call *call, const struct exchange *exchange) {
    const size_t size = sizeof(siginfo_t);
    for (uint64_t at = 0; at < min_u64(exchange->head.size, EXCHANGE_BYTES); at += size) {
        if (buffers_store(call, call->argument[3] + at, exchange->bytes + at, size) != 0) {
            return at == 0 ? -EFAULT : (int64_t)(at / size);
        }
    }
    return exchange->head.result;
}

static int64_t store_outputs(struct call *call, const struct operands *operands,
                             const struct exchange *exchange) {
    const struct exchange_head head = exchange->head;
    if (sys_failed(head.result)) {
        return head.result;
    }
    if (head.request == PTRACE_PEEKSIGINFO) {
        return store_signals(call, exchange);
    }
    if ((head.size != 0 &&
         buffers_store(call, operands->output, exchange->bytes, min_u64(head.size, EXCHANGE_BYTES)) != 0) ||
        (operands->vector != 0 && buffers_store(call, operands->vector + offsetof(struct iovec, iov_len),
                                                &head.data, sizeof head.data) != 0)) {
        return -EFAULT;
    }
    return head.result;
}

/* The supervisor may be more privileged than we are, so the kernel is asked first. It checks a read of
 * another process's memory as it does an attachment. */
static bool may_attach(uint64_t tid) {
    uint8_t byte;
    const struct iovec ours = {&byte, sizeof byte};
    const struct iovec theirs = {as_pointer(RUNTIME_CODE), sizeof byte};
    return sys(SYS_process_vm_readv, tid, &ours, 1, &theirs, 1) != -EPERM;
}

/* Any process may offer itself, but the supervisor can take only one that is dumpable. */
static bool offer_self(const struct exchange *exchange) {
    bool is_dumpable = sys(SYS_prctl, PR_GET_DUMPABLE) == 1;
    if (!is_dumpable) {
        sys(SYS_prctl, PR_SET_DUMPABLE, 1);
    }
    bool is_served = exchanges_ask(MESSAGE_PTRACE, exchange);
    if (!is_dumpable) {
        sys(SYS_prctl, PR_SET_DUMPABLE, 0);
    }
    return is_served;
}

/* Returns false if the request is the kernel's. */
static bool ask_supervisor(struct call *call) {
    const uint64_t *argument = call->argument;
    struct exchange_head head = {argument[0], (uint32_t)argument[1], argument[2], argument[3], 0, 0};
    struct operands operands;
    if (head.request == PTRACE_TRACEME) {
        head.target = clone_parent_thread();
    } else if ((head.request == PTRACE_ATTACH || head.request == PTRACE_SEIZE) && !may_attach(head.target)) {
        return false;
    }
    bool is_readable = find_operands(call, &operands, &head);
    struct exchange *exchange = exchanges_begin(&head);
    if (exchange == NULL) {
        return false;
    }
    bool is_served = true;
    call->result = -EFAULT;
    if (is_readable && user_read(exchange->bytes, operands.input, operands.size)) {
        is_served =
            head.request == PTRACE_TRACEME ? offer_self(exchange) : exchanges_ask(MESSAGE_PTRACE, exchange);
        call->result = is_served ? store_outputs(call, &operands, exchange) : 0;
    }
    exchanges_end(exchange);
    return is_served;
}

static uint64_t output_size(const struct call *call) {
    switch (call->argument[0]) {
    case PTRACE_PEEKTEXT:
    case PTRACE_PEEKDATA:
    case PTRACE_PEEKUSER:
    case PTRACE_GETEVENTMSG:
        return sizeof(uint64_t);
    case PTRACE_GETREGS:
        return sizeof(struct user_regs_struct);
    case PTRACE_GETFPREGS:
        return sizeof(struct user_fpregs_struct);
    case PTRACE_GETSIGINFO:
        return sizeof(siginfo_t);
    default:
        return 0;
    }
}

static void ask_kernel(struct call *call) {
    uint64_t request = call->argument[0];
    if (request > PTRACE_LISTEN || request == PTRACE_GETREGSET || request == PTRACE_SETREGSET ||
        request == PTRACE_ARCH_PRCTL || request == PTRACE_GET_THREAD_AREA) {
        call_perform_by_comparison(call);
        return;
    }
    buffers_declare(call, &call->argument[3], output_size(call), EXTENT_WHOLE);
    call_perform(call);
}

void perform_ptrace(struct call *call) {
    bool pokes = call->argument[0] == PTRACE_POKETEXT || call->argument[0] == PTRACE_POKEDATA;
    uint32_t space = pokes ? objects_prepare_remote_write((uint32_t)call->argument[1]) : NO_SLOT;
    if (!runtime_is_recording() || !ask_supervisor(call)) {
        ask_kernel(call);
    }
    /* The kernel's copy of a seccomp filter is not the program's, so it is kept even from root. */
    if (call->result == -EIO && (call->argument[0] == PTRACE_SECCOMP_GET_FILTER ||
                                 call->argument[0] == PTRACE_SECCOMP_GET_METADATA)) {
        call_refuse(call, EACCES);
    }
    if (call_succeeded(call)) {
        objects_announce_remote_write(space, call->argument[2], sizeof(uint64_t));
    }
}
