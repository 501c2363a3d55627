/* New threads and processes. The kernel is asked to write none of the ids that it could, as it would do so
 * without the token. A child starts with every signal blocked. */
#include <linux/sched.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/ring.h"
#include "guest/recorder/base/thread_names.h"
#include "guest/recorder/base/threads.h"
#include "guest/recorder/base/timers.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/code/affinity.h"
#include "guest/recorder/code/cpuid_faults.h"
#include "guest/recorder/code/instructions.h"
#include "guest/recorder/code/timestamp.h"
#include "guest/recorder/memory/objects.h"
#include "guest/recorder/memory/page_digests.h"
#include "guest/recorder/memory/tracking.h"
#include "guest/recorder/signals/signals.h"
#include "guest/recorder/space/remapping.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/clone.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/screening.h"
#include "guest/recorder/syscalls/users.h"
#include "guest/recorder/tracing/tracee.h"
#include "guest/recorder/turns/exiting.h"
#include "guest/recorder/turns/token.h"
#include "guest/recorder/turns/turn.h"

/* How often a tracee looks for the child of its vfork having been killed before it could ask to be cleared.
 */
#define VFORK_INTERVAL (50 * MILLISECOND)
/* Added to the id of a nested task that the supervisor has not named. No real id is so high. */
#define UNNAMED (1U << 22)

#define ID_FLAGS ((uint64_t)CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID)

/* How a thread was made. */
struct origin {
    uint64_t clone_flags;
    uint64_t set_tid_address;
    uint32_t parent_pid;
    uint32_t parent_tid; /* the outer one */
    struct birth birth;
};

THREAD_PART(struct origin, origin_of);
THREAD_PART_STORAGE(origin_of);

/* The kernel never sees what make_child leaves out or replaces, so its checks of that are made here. */
static int64_t read_modern_request(uint64_t address, uint64_t size, struct clone_args *request) {
    if (size < CLONE_ARGS_SIZE_VER0 || size > PAGE_BYTES) {
        return size > PAGE_BYTES ? -E2BIG : -EINVAL;
    }
    for (uint64_t offset = sizeof *request; offset < size; offset++) {
        uint8_t byte = 0;
        if (!user_read(&byte, address + offset, sizeof byte) || byte != 0) {
            return byte != 0 ? -E2BIG : -EFAULT;
        }
    }
    if (!user_read(request, address, min_u64(size, sizeof *request))) {
        return -EFAULT;
    }
    uint64_t flags = request->flags;
    if ((request->stack == 0) != (request->stack_size == 0) ||
        __builtin_add_overflow(request->stack, request->stack_size, &request->stack) ||
        request->stack > USER_ADDRESS_END || ((flags & CLONE_CLEAR_SIGHAND) && (flags & CLONE_SIGHAND)) ||
        ((flags & CLONE_INTO_CGROUP) && size < CLONE_ARGS_SIZE_VER2)) {
        return -EINVAL;
    }
    return 0;
}

/* Puts each of the four calls in the terms of clone3, except that `stack` is the new stack pointer. */
static int64_t read_request(const struct call *call, struct clone_args *request) {
    const uint64_t *argument = call->argument;
    *request = (struct clone_args){.exit_signal = SIGCHLD};
    if (call->number == SYS_vfork) {
        request->flags = CLONE_VM | CLONE_VFORK;
    } else if (call->number == SYS_clone) {
        *request = (struct clone_args){.flags = (uint32_t)argument[0] & ~(uint32_t)CSIGNAL,
                                       .exit_signal = argument[0] & CSIGNAL,
                                       .stack = argument[1],
                                       .parent_tid = argument[2],
                                       .pidfd = argument[2],
                                       .child_tid = argument[3],
                                       .tls = argument[4]};
    } else if (call->number == SYS_clone3) {
        int64_t error = read_modern_request(argument[0], argument[1], request);
        if (error != 0) {
            return error;
        }
    }
    bool has_two_ids = (request->flags & CLONE_PIDFD) && (request->flags & CLONE_PARENT_SETTID);
    return has_two_ids && request->pidfd == request->parent_tid ? -EINVAL : 0;
}

static bool is_nested(const struct clone_args *request) {
    return process_is_nested(thread_current()->process) || (request->flags & CLONE_NEWPID);
}

/* The older call has one argument for the pidfd and for where the parent is told the pid. */
static bool can_tell_parent(const struct call *call, const struct clone_args *request) {
    return call->number == SYS_clone3 || !(request->flags & CLONE_PIDFD);
}

/* The kernel can then write only the pid that the child sees. Where that is another, the parent writes its
 * own view, and so cannot have the kernel hold it in a vfork. */
static bool announces_by_hand(const struct call *call, const struct clone_args *request) {
    return !can_tell_parent(call, request) && is_nested(request);
}

/* The kernel has yet to run the child, which is when it writes the pid. */
static void await_announcement(const struct birth *birth, int pidfd) {
    struct pollfd child = {.fd = pidfd, .events = POLLIN};
    while (messages_still_expects(birth) && sys(SYS_poll, &child, 1, 0) != 1) {
        sys(SYS_sched_yield);
    }
}

static void announce(const struct call *call, const struct clone_args *request, const struct birth *birth,
                     int64_t result, int pidfd) {
    if (!sys_failed(result) && !can_tell_parent(call, request) && !is_nested(request)) {
        await_announcement(birth, pidfd);
    }
    if (messages_still_expects(birth)) {
        *birth->child = sys_failed(result) ? NO_CHILD : (int32_t)result;
    }
    arena_ring_bell(&ARENA->message_bell);
}

/* Returns with the owned signals still blocked in the child, which cannot handle one before it has a stack.
 */
static int64_t make_child(const struct call *call, const struct clone_args *request, struct thread *child,
                          int *pidfd, const struct birth *birth) {
    struct clone_args real = *request;
    real.flags = tracee_real_clone_flags(real.flags, real.exit_signal) & ~(ID_FLAGS | CLONE_CLEAR_SIGHAND);
    real.stack = real.stack_size = 0;
    real.pidfd = as_address(pidfd);
    real.parent_tid = real.child_tid = as_address(birth->child);
    if (announces_by_hand(call, request)) {
        real.flags &= ~(uint64_t)CLONE_VFORK;
    } else if (birth->child != NULL) {
        real.flags |= can_tell_parent(call, request) ? CLONE_PARENT_SETTID : CLONE_CHILD_SETTID;
    }
    const uint64_t modern[6] = {as_address(&real), sizeof real};
    const uint64_t classic[6] = {real.flags | real.exit_signal, 0,
                                 real.flags & CLONE_PIDFD ? real.pidfd : real.parent_tid, real.child_tid,
                                 real.tls};
    signals_block(OWNED_SIGNALS);
    int64_t result = call->number == SYS_clone3 ? entry_clone(SYS_clone3, modern, child)
                                                : entry_clone(SYS_clone, classic, child);
    if (result == 0) {
        return 0;
    }
    signals_unblock_owned();
    if (birth->child != NULL) {
        announce(call, request, birth, result, *pidfd);
    }
    return result;
}

static void describe_child(struct thread *child, const struct clone_args *request) {
    const struct thread *parent = thread_current();
    child->registers = parent->registers;
    if (!(request->flags & CLONE_THREAD)) {
        child->process->new_namespaces |= (uint32_t)request->flags & FOLLOWED_NAMESPACES;
    }
    signals_of(child)->blocked = signals_of(parent)->blocked;
    *affinity_of(child) = *affinity_of(parent);
    *filters_of(child) = *filters_of(parent);
    *faults_on_rdtsc(child) = *faults_on_rdtsc(parent);
    *traps_on_rdtsc(child) = *traps_on_rdtsc(parent);
    *cpuid_mode_of(child) = *cpuid_mode_of(parent);
    *user_dispatch_of(child) = (struct user_dispatch){.mode = PR_SYS_DISPATCH_OFF};
    child->legacy_call = NULL;
    child->gate = GATE_PLAIN;
    *has_left_user(child) = *has_left_user(parent);
    if (!(request->flags & CLONE_VM) || (request->flags & CLONE_VFORK)) {
        signals_of(child)->alternate_stack = signals_of(parent)->alternate_stack;
    } else {
        signals_of(child)->alternate_stack.ss_flags = SS_DISABLE;
    }
    registers_complete_syscall(&child->registers, 0);
    if (request->stack != 0) {
        child->registers.value[RSP] = request->stack;
    }
    origin_of(child)->set_tid_address = request->flags & CLONE_CHILD_SETTID ? request->child_tid : 0;
    last_writes_of(child)->clear_tid_address = request->flags & CLONE_CHILD_CLEARTID ? request->child_tid : 0;
    origin_of(child)->clone_flags = request->flags;
    origin_of(child)->parent_pid = parent->process->pid;
    origin_of(child)->parent_tid = parent->outer_tid;
    tracee_describe_child(child, tracee_passes_tracer_on(request->flags, request->exit_signal));
    signals_of(child)->is_postponing = false;
    child->has_started = false;
    last_writes_of(child)->robust_list = 0;
    signals_of(child)->owned_pending = 0;
}

/* The first process of a pid namespace has other defaults. */
static void review_actions(bool clears_handlers) {
    const struct process *process = thread_current()->process;
    const struct kernel_sigaction by_default = {HANDLER_DEFAULT, 0, 0, 0};
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        uint64_t handler = process->actions[number].handler;
        if ((handler > HANDLER_IGNORE && clears_handlers) ||
            (handler == HANDLER_DEFAULT &&
             (process->pid == 1 || origin_of(thread_current())->parent_pid == 1))) {
            signals_set_action(number, &by_default);
        }
    }
}

/* The child's first steps, once it has a space. */
static _Noreturn void start_child(void) {
    struct thread *thread = thread_current();
    signals_unblock_owned();
    if (!(origin_of(thread)->clone_flags & CLONE_THREAD)) {
        /* Yama would keep a supervisor that is no ancestor from following this one through an exec. */
        if (runtime_has_option(OPTION_ATTACHED) && runtime_is_recording() &&
            thread->process->pid == thread->process->outer_pid) {
            sys(SYS_prctl, PR_SET_PTRACER, TABLES->supervisor & FUTEX_TID_MASK);
        }
        if (origin_of(thread)->clone_flags & CLONE_VFORK) {
            arena_ring_bell(&ARENA->message_bell); /* as its parent cannot */
        }
        review_actions((origin_of(thread)->clone_flags & CLONE_CLEAR_SIGHAND) != 0);
    }
    turn_begin();
    thread->has_started = true;
    thread_names_report_own(NAME_FROM_CREATOR);
    struct xstate state;
    events_capture_xstate(&state);
    event_begin(STOP_START, 0);
    event_add_registers(RECORD_REGISTERS, ALL_REGISTERS);
    event_add_xstate(RECORD_XSTATE, &state);
    if (!(origin_of(thread)->clone_flags & CLONE_VM)) {
        remapping_after_fork();
        affinity_spread();
    }
    if (origin_of(thread)->set_tid_address != 0) {
        event_store(origin_of(thread)->set_tid_address, &thread->tid, sizeof thread->tid);
    }
    event_commit();
    signals_apply_mask();
    entry_leave();
}

/* Returns false if the supervisor does not know the caller. */
static bool learn_ids(void) {
    struct thread *thread = thread_current();
    threads_arm();
    timers_start();
    if (!process_is_nested(thread->process)) {
        return true;
    }
    bool is_thread = (origin_of(thread)->clone_flags & CLONE_THREAD) != 0;
    int64_t id = is_thread ? MESSAGES_ASK(MESSAGE_NAME_THREAD, .value = thread->tid)
                           : messages_await_own_id(&origin_of(thread)->birth);
    thread->outer_tid = id > 0 ? (uint32_t)id : UNNAMED + thread->tid;
    thread->process->outer_pid = is_thread ? thread->process->outer_pid : thread->outer_tid;
    return id > 0;
}

void clone_child_start(void) {
    learn_ids();
    start_child();
}

static _Noreturn void start_forked_child(const struct clone_args *request, uint32_t space,
                                         const struct birth *birth) {
    struct thread *thread = thread_current();
    describe_child(thread, request);
    origin_of(thread)->birth = *birth;
    threads_forget_others();
    runtime_use_slot(learn_ids() ? space : NO_SLOT);
    ring_open();
    turn_reset();
    page_digests_reset();
    start_child();
}

static int64_t fork_process(const struct call *call, const struct clone_args *request, int *pidfd) {
    bool shares_memory = objects_share_memory();
    int64_t reply = MESSAGES_ASK(MESSAGE_ADD_SPACE, .value = shares_memory);
    const struct birth birth =
        reply < 0 ? (struct birth){0} : messages_expect_child((uint32_t)reply, is_nested(request));
    uint32_t space = birth.child == NULL ? NO_SLOT : (uint32_t)reply;

    /* This event comes before any of the child's. */
    event_begin(STOP_SYSCALL_ENTRY, 0);
    if (space != NO_SLOT) {
        event_add_value(RECORD_FORK, TABLES->spaces[space].stream);
    }
    event_commit();
    /* The parent's memory must hold still until it is copied, but a child that shares any needs the token. */
    struct clone_args without_waiting = *request;
    if (space != NO_SLOT && shares_memory && !tracee_of(thread_current())->is_attached) {
        without_waiting.flags &= ~(uint64_t)CLONE_VFORK;
    }
    int64_t result = make_child(call, &without_waiting, NULL, pidfd, &birth);
    if (result == 0) {
        start_forked_child(request, space, &birth);
    }
    return result;
}

/* Where the kernel cannot do the waiting. It clears the word when the child ends or calls exec. */
static void await_vfork(const struct clone_args *request, struct thread *child, uint32_t tid) {
    struct thread *thread = thread_current();
    call_record_entry();
    if (tracee_event_for_clone(request->flags, request->exit_signal) != 0) {
        const uint64_t number = thread->registers.value[RAX];
        reports_make_in_syscall(
            &(struct tracee_report){.kind = REPORT_EVENT, .event = PTRACE_EVENT_VFORK, .event_message = tid});
        tracee_of(thread)->syscall = (int64_t)number;
    }
    turn_end();
    while (child->is_in_kernel && !token_process_has_gone(tid)) {
        futex_wait(&child->is_in_kernel, true, VFORK_INTERVAL);
    }
    turn_begin();
}

static int64_t share_memory(const struct call *call, const struct clone_args *request, int *pidfd) {
    bool is_thread = (request->flags & CLONE_THREAD) != 0;
    struct thread *child = threads_add(is_thread ? thread_current()->process : NULL);
    if (child == NULL) {
        return -EAGAIN;
    }
    if (is_thread) {
        tracking_prepare();
    }
    describe_child(child, request);
    child->is_in_kernel = true;
    bool waits = (request->flags & CLONE_VFORK) != 0;
    child->is_awaited = waits;
    const struct birth birth =
        is_thread ? (struct birth){0} : messages_expect_child(runtime.slot, is_nested(request));
    origin_of(child)->birth = birth;
    bool kernel_waits =
        waits && !tracee_of(thread_current())->is_attached && !announces_by_hand(call, request);
    if (kernel_waits) {
        call_record_entry();
        turn_end();
    }
    int64_t result = make_child(call, request, child, pidfd, &birth);
    if (kernel_waits) {
        turn_begin();
    } else if (waits && !sys_failed(result)) {
        await_vfork(request, child, (uint32_t)result);
    }
    if (waits || sys_failed(result)) {
        threads_remove(child);
        child->is_in_kernel = false;
        child->is_awaited = false;
    } else {
        child->tid = (uint32_t)result;
    }
    return result;
}

/* The stop comes once the call is recorded, as the child must find the ids written. */
static void leave_event(const struct clone_args *request, int64_t child) {
    struct thread_tracee *tracee = tracee_of(thread_current());
    bool has_waited = (request->flags & CLONE_VFORK) && (request->flags & CLONE_VM);
    tracee->event =
        has_waited ? PTRACE_EVENT_VFORK_DONE : tracee_event_for_clone(request->flags, request->exit_signal);
    tracee->event_message = (uint64_t)child;
}

uint32_t clone_parent_thread(void) {
    return origin_of(thread_current())->parent_tid;
}

void perform_clone(struct call *call) {
    struct clone_args request;
    call->result = read_request(call, &request);
    if (call->result != 0) {
        return;
    }
    timers_cancel_alarm();
    if (!signals_set_real_mask(~OWNED_SIGNALS)) {
        call->result = RESULT_RESTART;
        return;
    }
    int pidfd = -1;
    if (request.flags & CLONE_VM) {
        call->result = share_memory(call, &request, &pidfd);
    } else {
        call->result = fork_process(call, &request, &pidfd);
    }
    signals_apply_mask();
    if (call_succeeded(call) && tracee_of(thread_current())->is_attached) {
        leave_event(&request, call->result);
    }
    if (call_succeeded(call) && (request.flags & CLONE_PARENT_SETTID)) {
        buffers_store(call, request.parent_tid, &call->result, sizeof(pid_t));
    }
    if (call_succeeded(call) && (request.flags & CLONE_PIDFD)) {
        buffers_store(call, request.pidfd, &pidfd, sizeof pidfd);
    }
}
