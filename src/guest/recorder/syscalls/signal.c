/* The signal calls, served from the runtime's own picture of masks, actions and stacks. */
#include <linux/magic.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/statfs.h>

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/signals/delivery.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/signal.h"
#include "guest/recorder/turns/turn.h"

#define MASK_BYTES sizeof(uint64_t)
#define KNOWN_ACTION_FLAGS                                                                                   \
    (SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER | SA_RESETHAND |        \
     KERNEL_SA_RESTORER)
#define DEATH_PATIENCE_MILLISECONDS 1000

static int64_t change_action(struct call *call) {
    struct thread *thread = thread_current();
    int number = (int)call->argument[0];
    bool is_change = call->argument[1] != 0;
    struct kernel_sigaction action;
    if (call->argument[3] != MASK_BYTES) {
        return -EINVAL;
    }
    if (is_change && !user_read(&action, call->argument[1], sizeof action)) {
        return -EFAULT;
    }
    if (number < 1 || number > SIGNAL_COUNT || (is_change && (UNBLOCKABLE_SIGNALS & SIGNAL_BIT(number)))) {
        return -EINVAL;
    }
    const struct kernel_sigaction old = thread->process->actions[number];
    if (is_change) {
        action.flags &= KNOWN_ACTION_FLAGS;
        action.mask &= ~UNBLOCKABLE_SIGNALS;
        signals_set_action(number, &action);
        signals_of(thread)->owned_pending &=
            action.handler == HANDLER_IGNORE ? ~SIGNAL_BIT(number) : UINT64_MAX;
    }
    return call->argument[2] == 0 ? 0 : buffers_store(call, call->argument[2], &old, sizeof old);
}

void perform_sigaction(struct call *call) {
    call->result = change_action(call);
}

static int64_t change_mask(struct call *call) {
    const uint64_t old = signals_of(thread_current())->blocked;
    uint64_t mask;
    if (call->argument[3] != MASK_BYTES) {
        return -EINVAL;
    }
    if (call->argument[1] != 0) {
        if (!user_read(&mask, call->argument[1], sizeof mask)) {
            return -EFAULT;
        }
        if ((int)call->argument[0] == SIG_BLOCK) {
            mask |= old;
        } else if ((int)call->argument[0] == SIG_UNBLOCK) {
            mask = old & ~mask;
        } else if ((int)call->argument[0] != SIG_SETMASK) {
            return -EINVAL;
        }
        if (!signals_set_mask(mask)) {
            return RESULT_RESTART;
        }
    }
    return call->argument[2] == 0 ? 0 : buffers_store(call, call->argument[2], &old, sizeof old);
}

void perform_sigprocmask(struct call *call) {
    call->result = change_mask(call);
}

void perform_sigpending(struct call *call) {
    const struct thread *thread = thread_current();
    uint64_t pending = 0;
    sys(SYS_rt_sigpending, &pending, sizeof pending);
    pending = (pending | signals_of(thread)->owned_pending) & signals_of(thread)->blocked;
    call->result = call->argument[1] > MASK_BYTES
                       ? -EINVAL
                       : buffers_store(call, call->argument[0], &pending, call->argument[1]);
}

void perform_sigaltstack(struct call *call) {
    stack_t old;
    memset(&old, 0, sizeof old); /* padding too */
    const stack_t reported = signal_alternate_stack();
    old.ss_sp = reported.ss_sp;
    old.ss_flags = reported.ss_flags;
    old.ss_size = reported.ss_size;
    stack_t stack;
    if (call->argument[0] != 0) {
        call->result =
            user_read(&stack, call->argument[0], sizeof stack) ? signal_set_alternate_stack(&stack) : -EFAULT;
    }
    if (call->result == 0 && call->argument[1] != 0) {
        call->result = buffers_store(call, call->argument[1], &old, sizeof old);
    }
}

/* An owned signal goes to the real handler, which is made to end the wait as if it were unblocked. */
void perform_sigtimedwait(struct call *call) {
    struct thread *thread = thread_current();
    uint64_t set;
    siginfo_t info;
    if (call->argument[3] != MASK_BYTES || !user_read(&set, call->argument[0], sizeof set)) {
        call->result = call->argument[3] != MASK_BYTES ? -EINVAL : -EFAULT;
        return;
    }
    const uint64_t unowned = set & ~OWNED_SIGNALS;
    call->argument[0] = as_address(&unowned);
    call->argument[1] = as_address(&info);
    signals_of(thread)->wait_mask = signals_of(thread)->blocked & ~set;
    signals_of(thread)->has_wait_mask = true;
    signals_notice_owned(signals_of(thread)->wait_mask);
    call_perform(call);
    signals_of(thread)->has_wait_mask = false;
    if (!call_succeeded(call) && signals_take_owned(set, &info)) {
        call->result = info.si_signo;
    }
    if (call_succeeded(call)) {
        tracing_remove_disguise(&info);
    }
    if (call_succeeded(call) && call_original(1) != 0 &&
        buffers_store(call, call_original(1), &info, sizeof info) != 0) {
        call->result = -EFAULT;
    }
}

void signal_review_read(const struct call *call) {
    struct signalfd_siginfo info;
    struct statfs system;
    if (call->result <= 0 || (uint64_t)call->result % sizeof info != 0 ||
        !user_read(&info, call_original(1), sizeof info) || info.ssi_signo - 1 >= SIGNAL_COUNT ||
        sys(SYS_fstatfs, call->argument[0], &system) != 0 || system.f_type != ANON_INODE_FS_MAGIC) {
        return;
    }
    for (uint64_t at = call_original(1); at < call_original(1) + (uint64_t)call->result; at += sizeof info) {
        if (user_read(&info, at, sizeof info) && tracing_is_disguised((int)info.ssi_signo, info.ssi_code)) {
            info.ssi_code = DISGUISED_CHILD_CODE - info.ssi_code;
            info.ssi_status = info.ssi_int;
            info.ssi_pid = (uint32_t)info.ssi_errno;
            info.ssi_errno = info.ssi_int = 0;
            info.ssi_ptr = 0;
            user_write(at, &info, sizeof info);
        }
    }
}

/* Where the call keeps the address of its mask, which its size follows. */
static uint64_t *mask_pointer(struct call *call, uint64_t pair[2]) {
    switch (call->number) {
    case SYS_rt_sigsuspend:
        return &call->argument[0];
    case SYS_ppoll:
        return &call->argument[3];
    case SYS_pselect6:
    case SYS_io_pgetevents:
        if (call->argument[5] == 0 || !user_read(pair, call->argument[5], 2 * sizeof *pair)) {
            return NULL;
        }
        call->argument[5] = as_address(pair);
        return pair;
    default:
        return &call->argument[4];
    }
}

void signal_wait_masked(struct call *call, uint64_t *pointer, uint64_t size) {
    struct thread *thread = thread_current();
    uint64_t mask;
    if (*pointer == 0 || size != MASK_BYTES || !user_read(&mask, *pointer, sizeof mask)) {
        call_perform(call);
        return;
    }
    signals_of(thread)->wait_mask = mask & ~UNBLOCKABLE_SIGNALS;
    signals_of(thread)->has_wait_mask = true;
    mask &= ~OWNED_SIGNALS;
    *pointer = as_address(&mask);
    signals_notice_owned(signals_of(thread)->wait_mask);
    call_perform(call);
    if (call->result == RESULT_RESTART &&
        (signals_of(thread)->owned_pending & ~signals_of(thread)->wait_mask) &&
        !signals_of(thread)->has_held) {
        call->result = -EINTR;
    }
    signals_of(thread)->has_wait_mask = call->result == -EINTR;
}

void perform_masked_wait(struct call *call) {
    uint64_t pair[2];
    uint64_t *pointer = mask_pointer(call, pair);
    pointer == NULL ? call_perform(call) : signal_wait_masked(call, pointer, pointer[1]);
}

/* The kernel releases a killed process's robust mutexes, which may be in memory that it shares with us. */
static void await_death(uint64_t pid) {
    struct pollfd process = {.fd = (int)sys(SYS_pidfd_open, pid, 0), .events = POLLIN};
    if (process.fd >= 0) {
        signals_block(~OWNED_SIGNALS);
        while (sys(SYS_poll, &process, 1, DEATH_PATIENCE_MILLISECONDS) == -EINTR) {
        }
        signals_apply_mask();
        sys(SYS_close, process.fd);
    }
    runtime.sharing->shared_memory_unknown = true;
}

void perform_kill(struct call *call) {
    bool names_thread = call->number == SYS_tgkill || call->number == SYS_rt_tgsigqueueinfo;
    int number = (int)call->argument[names_thread ? 2 : 1];
    pid_t target = (pid_t)call->argument[0];
    bool may_hit_self =
        target <= 0 || call->number == SYS_tkill || target == (pid_t)thread_current()->process->pid;
    /* A process that stops itself must not take the token along, and one that kills itself needs a last
     * event. */
    call->may_block =
        may_hit_self && number > 0 && number <= SIGNAL_COUNT && (STOPPING_SIGNALS & SIGNAL_BIT(number));
    if (may_hit_self && number == SIGKILL) {
        call_record_entry();
    }
    call_perform(call);
    if (number == SIGKILL && !may_hit_self && call_succeeded(call) && turn_group_size() > 1) {
        await_death((uint64_t)target);
    }
}
