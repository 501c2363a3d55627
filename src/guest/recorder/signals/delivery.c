#include "guest/recorder/signals/delivery.h"

#include <errno.h>
#include <ucontext.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/timers.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/turns/events.h"
#include "guest/recorder/turns/exiting.h"
#include "guest/recorder/turns/hooks.h"

#define DEBUG_EXCEPTION 1
#define PROTECTION_EXCEPTION 13
#define RED_ZONE_BYTES 128
#define KERNEL_MINIMUM_STACK 2048
#define STACK_AUTODISARM INT32_MIN
#define CONTEXT_FLAGS 7 /* has extended state, has ss, restores ss strictly */
#define USER_SEGMENTS (0x33L | 0x2bL << 48)
#define FRAME_REGISTERS (REGISTER_BIT(RFLAGS + 1) - 1)

/* The kernel's ucontext, whose mask is shorter than libc's. */
struct kernel_context {
    uint64_t flags;
    uint64_t link;
    stack_t stack;
    mcontext_t machine;
    uint64_t mask;
};

struct signal_frame {
    uint64_t return_address;
    struct kernel_context context;
    siginfo_t info;
};

static bool is_on_alternate_stack(const struct thread *thread, uint64_t sp) {
    const stack_t *stack = &signals_of(thread)->alternate_stack;
    return !(stack->ss_flags & STACK_AUTODISARM) && sp - as_address(stack->ss_sp) - 1 < stack->ss_size;
}

stack_t signal_alternate_stack(void) {
    const struct thread *thread = thread_current();
    stack_t stack = signals_of(thread)->alternate_stack;
    stack.ss_flags &= STACK_AUTODISARM;
    if (stack.ss_size == 0) {
        stack.ss_flags |= SS_DISABLE;
    } else if (is_on_alternate_stack(thread, thread->registers.value[RSP])) {
        stack.ss_flags |= SS_ONSTACK;
    }
    return stack;
}

int64_t signal_set_alternate_stack(const stack_t *stack) {
    struct thread *thread = thread_current();
    int mode = stack->ss_flags & ~STACK_AUTODISARM;
    if (is_on_alternate_stack(thread, thread->registers.value[RSP])) {
        return -EPERM;
    }
    if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK) {
        return -EINVAL;
    }
    if (mode != SS_DISABLE && stack->ss_size < KERNEL_MINIMUM_STACK) {
        return -ENOMEM;
    }
    signals_of(thread)->alternate_stack.ss_sp = mode == SS_DISABLE ? NULL : stack->ss_sp;
    signals_of(thread)->alternate_stack.ss_size = mode == SS_DISABLE ? 0 : stack->ss_size;
    signals_of(thread)->alternate_stack.ss_flags = stack->ss_flags;
    return 0;
}

static void describe_state(const struct registers *registers, uint64_t mask, const stack_t *stack,
                           struct kernel_context *context) {
    memset(context, 0, sizeof *context);
    context->flags = CONTEXT_FLAGS;
    context->stack = *stack;
    context->mask = mask;
    greg_t *slots = context->machine.gregs;
    registers_to_context(registers, slots);
    slots[REG_CSGSFS] = USER_SEGMENTS;
    slots[REG_OLDMASK] = (greg_t)mask;
}

static void describe_context(const struct thread *thread, struct kernel_context *context) {
    describe_state(&thread->registers, signals_of(thread)->blocked, &signals_of(thread)->alternate_stack,
                   context);
}

/* Ends the process from the program's own context, which is what a core dump should show. */
static _Noreturn void raise_fatally(const siginfo_t *info) {
    struct thread *thread = thread_current();
    int number = info->si_signo;
    signals_block(OWNED_SIGNALS);
    timers_stop();

    const struct kernel_sigaction by_default = {HANDLER_DEFAULT, 0, 0, 0};
    sys(SYS_rt_sigaction, number, &by_default, NULL, sizeof by_default.mask);
    if (sys(SYS_rt_tgsigqueueinfo, thread->process->pid, thread->tid, number, info) != 0) {
        sys(SYS_tgkill, thread->process->pid, thread->tid, number);
    }
    struct kernel_context context;
    describe_context(thread, &context);
    context.mask = ~SIGNAL_BIT(number);
    if (thread->process->pid == 1) {
        /* The first process of a namespace can die only once the kernel has forced a signal on it, as it does
         * for a bad frame. Ours is then ahead in the queue. */
        context.machine.fpregs = as_pointer(1);
    }
    entry_signal_return(&context);
}

static _Noreturn void die(const siginfo_t *info) {
    signals_block(~OWNED_SIGNALS);
    exiting_end_process(-info->si_signo);
    raise_fatally(info);
}

void signal_end_if_doomed(void) {
    if (signals_next_is_fatal()) {
        signals_block(~OWNED_SIGNALS);
        messages_post(MESSAGE_EXITING, -signals_next()->si_signo);
        raise_fatally(signals_next());
    }
}

static void record_new_state(const struct xstate *state) {
    xstate_restore(state, TABLES->xstate.mask);
    event_add_registers(RECORD_REGISTERS, FRAME_REGISTERS);
    event_add_xstate(RECORD_XSTATE, state);
}

/* Returns how many bytes the state takes in a frame. */
static uint32_t capture_frame_xstate(struct xstate *state) {
    const uint32_t size = TABLES->xstate.size;
    const uint32_t end_marker = FP_XSTATE_MAGIC2;
    const struct _fpx_sw_bytes description = {
        FP_XSTATE_MAGIC1, size + sizeof end_marker, TABLES->xstate.mask, size, {0}};
    events_capture_xstate(state);
    memcpy(state->bytes + XSTATE_SOFTWARE_BYTES, &description, sizeof description);
    memcpy(state->bytes + size, &end_marker, sizeof end_marker);
    return description.extended_size;
}

void signal_leave_runtime(const struct registers *registers, uint64_t mask, const stack_t *stack) {
    struct xstate state;
    struct kernel_context context;
    capture_frame_xstate(&state);
    describe_state(registers, mask, stack, &context);
    context.machine.fpregs = (fpregset_t)&state;
    entry_signal_return(&context);
}

/* A handler starts with clean registers, and the rights to protection keys that a program starts with. */
static void reset_xstate(struct xstate *state) {
    const uint64_t in_use = TABLES->xstate.mask & XSTATE_PKRU;
    xstate_initialise(state);
    if (in_use != 0) {
        uint32_t offset = TABLES->xstate.offset[__builtin_ctzl(XSTATE_PKRU)];
        memcpy(state->bytes + XSTATE_HEADER, &in_use, sizeof in_use);
        memcpy(state->bytes + offset, &runtime.first_key_rights, sizeof runtime.first_key_rights);
    }
}

/* Returns false if the frame does not fit. */
static bool push_frame(const siginfo_t *info, const struct kernel_sigaction *action,
                       const struct trap *trap) {
    struct thread *thread = thread_current();
    uint64_t *value = thread->registers.value;
    const stack_t *stack = &signals_of(thread)->alternate_stack;
    uint64_t top = value[RSP] - RED_ZONE_BYTES;
    bool uses_alternate = is_on_alternate_stack(thread, value[RSP]);
    if ((action->flags & SA_ONSTACK) && stack->ss_size != 0 && !is_on_alternate_stack(thread, top)) {
        top = as_address(stack->ss_sp) + stack->ss_size;
        uses_alternate = true;
    }
    struct xstate state;
    uint32_t state_size = capture_frame_xstate(&state);
    uint64_t state_address = align_down(top - state_size, _Alignof(struct xstate));
    uint64_t address = align_down(state_address - sizeof(struct signal_frame), 16) - sizeof(uint64_t);

    struct signal_frame frame = {.return_address = action->restorer, .info = *info};
    describe_context(thread, &frame.context);
    frame.context.machine.fpregs = as_pointer(state_address);
    if (trap != NULL) {
        greg_t *slots = frame.context.machine.gregs;
        slots[REG_ERR] = (greg_t)trap->error;
        slots[REG_TRAPNO] = (greg_t)trap->number;
        slots[REG_CR2] = (greg_t)trap->address;
    }
    if ((uses_alternate && address <= as_address(stack->ss_sp)) || !(action->flags & KERNEL_SA_RESTORER) ||
        !event_store(state_address, &state, state_size) || !event_store(address, &frame, sizeof frame)) {
        return false;
    }
    value[RDI] = (uint64_t)info->si_signo;
    value[RSI] = address + offsetof(struct signal_frame, info);
    value[RDX] = address + offsetof(struct signal_frame, context);
    value[RAX] = 0;
    value[RSP] = address;
    value[RIP] = action->handler;
    value[RFLAGS] &= ~(FLAG_DIRECTION | FLAG_TRAP);
    reset_xstate(&state);
    record_new_state(&state);
    return true;
}

/* Returns false if the handler could not be started. */
static bool start_handler(const siginfo_t *info, const struct trap *trap) {
    struct thread *thread = thread_current();
    int number = info->si_signo;
    struct kernel_sigaction action = thread->process->actions[number];
    if (!push_frame(info, &action, trap)) {
        return false;
    }
    signals_of(thread)->blocked = signals_effective_mask(thread) | action.mask;
    signals_of(thread)->blocked |= action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(number);
    signals_of(thread)->has_wait_mask = false;
    if (signals_of(thread)->alternate_stack.ss_flags & STACK_AUTODISARM) {
        signals_of(thread)->alternate_stack = (stack_t){.ss_flags = SS_DISABLE};
    }
    if (action.flags & SA_RESETHAND) {
        action.handler = HANDLER_DEFAULT;
        signals_set_action(number, &action);
    }
    return true;
}

/* A fault cannot be blocked or ignored, and a frame that does not fit is itself a fault. */
static void deliver_or_die(const siginfo_t *info, const struct trap *trap) {
    static const siginfo_t bad_frame = {.si_signo = SIGSEGV, .si_code = SI_KERNEL};
    const struct thread *thread = thread_current();
    for (;; info = &bad_frame) {
        bool is_forced = trap != NULL || info == &bad_frame;
        bool is_fatal = thread->process->actions[info->si_signo].handler <= HANDLER_IGNORE ||
                        (is_forced && (signals_of(thread)->blocked & SIGNAL_BIT(info->si_signo)));
        if (is_fatal && info != &bad_frame) {
            turn_hooks->take_last_snapshot(STOP_HERE);
        }
        event_add_signal(RECORD_SIGNAL, info);
        if (is_fatal) {
            die(info);
        }
        if (start_handler(info, trap)) {
            return;
        }
        if (info->si_signo == SIGSEGV) {
            die(&bad_frame);
        }
    }
}

void signal_deliver(const siginfo_t *info, const struct trap *trap) {
    const struct thread *thread = thread_current();
    int number = info->si_signo;
    uint64_t handler = thread->process->actions[number].handler;
    if (trap != NULL || handler > HANDLER_IGNORE || signals_is_fatal(number)) {
        deliver_or_die(info, trap);
    } else if (handler == HANDLER_DEFAULT && (STOPPING_SIGNALS & SIGNAL_BIT(number))) {
        /* A tracer has let it through, or another thread has changed the action since it came. */
        sys(SYS_tgkill, thread->process->pid, thread->tid, number);
    }
}

void signal_deliver_next(void) {
    siginfo_t info;
    if (signals_of(thread_current())->is_traced) {
        return;
    }
    if (signals_take_next(&info)) {
        signal_deliver(&info, NULL);
    }
    signals_apply_mask();
}

/* A signal that was held back for its grace period came before this fault, and must not meet the mask of the
 * fault's handler. So it goes first, and an instruction that faulted runs again afterwards. */
void signal_deliver_trap(const struct trap *trap) {
    struct thread *thread = thread_current();
    signals_block(~OWNED_SIGNALS);
    if (signals_of(thread)->has_held && trap->info.si_signo != SIGTRAP && trap->info.si_signo != SIGSYS) {
        signal_deliver_next();
        return;
    }
    if (signals_of(thread)->is_traced) {
        signals_of(thread)->unreported_trap = *trap;
        return;
    }
    deliver_or_die(&trap->info, trap);
    if (signals_of(thread)->has_held &&
        (signals_of(thread)->blocked & SIGNAL_BIT(signals_of(thread)->held.si_signo))) {
        siginfo_t info;
        signals_take_next(&info);
        signals_put_back(&info);
    }
    signals_apply_mask();
}

void signal_deliver_fault(void) {
    const struct trap trap = signals_of(thread_current())->trap;
    event_begin(STOP_FAULT, 0);
    event_add_registers(RECORD_STOP_REGISTERS, ALL_REGISTERS);
    event_add_signal(RECORD_STOP_FAULT, &trap.info);
    if ((trap.info.si_signo == SIGSEGV && trap.info.si_code == SEGV_PKUERR) || signals_is_step(&trap.info)) {
        /* Replay has neither keys nor the trap flag to fault on, and looks for this state instead. */
        struct xstate state;
        events_capture_xstate(&state);
        event_add_xstate(RECORD_STOP_XSTATE, &state);
    }
    if (trap.info.si_code == SI_KERNEL) {
        /* A call to a non-canonical address pushes its return address on some processors, and not on others.
         */
        event_add_write(thread_current()->registers.value[RSP] - sizeof(uint64_t), sizeof(uint64_t));
    }
    if (signals_is_step(&trap.info)) {
        /* The step may have been a pushf, which in replay leaves the flag out. */
        event_add_write(thread_current()->registers.value[RSP], sizeof(uint16_t));
    }
    signal_deliver_trap(&trap);
    event_commit();
}

void signal_deliver_protection_fault(void) {
    signals_of(thread_current())->trap =
        (struct trap){.info = {.si_signo = SIGSEGV, .si_code = SI_KERNEL}, .number = PROTECTION_EXCEPTION};
    signal_deliver_fault();
}

void signal_deliver_step(void) {
    struct thread *thread = thread_current();
    struct trap *trap = &signals_of(thread)->trap;
    *trap = (struct trap){.info = {.si_signo = SIGTRAP, .si_code = TRAP_TRACE}, .number = DEBUG_EXCEPTION};
    trap->info.si_addr = as_pointer(thread->registers.value[RIP]);
    signal_deliver_fault();
}

void signal_deliver_trapped_syscall(void) {
    struct thread *thread = thread_current();
    struct trap trap = signals_of(thread)->trap;
    registers_complete_syscall(&thread->registers, (int64_t)thread->registers.value[RAX]);
    event_add_registers(RECORD_REGISTERS, REGISTER_BIT(RIP));
    trap.info.si_call_addr = as_pointer(thread->registers.value[RIP]);
    signal_deliver_trap(&trap);
}

static bool read_frame(struct kernel_context *context, struct xstate *state) {
    if (!user_read(context, thread_current()->registers.value[RSP], sizeof *context)) {
        return false;
    }
    uint64_t address = as_address(context->machine.fpregs);
    xstate_initialise(state);
    if (address != 0 && !user_read(state, address, XSTATE_HEADER)) {
        return false;
    }
    uint64_t in_use = XSTATE_X87 | XSTATE_SSE;
    if (load_u32(state->bytes + XSTATE_SOFTWARE_BYTES) == FP_XSTATE_MAGIC1) {
        if (!user_read(state, address, TABLES->xstate.size)) {
            return false;
        }
        /* The kernel always marks these two in use, so that a handler's edits to them count. */
        in_use |= load_u64(state->bytes + XSTATE_HEADER);
    }
    memcpy(state->bytes + XSTATE_HEADER, &in_use, sizeof in_use);
    xstate_sanitise(&TABLES->xstate, state);
    return true;
}

bool signal_return_from_handler(void) {
    struct thread *thread = thread_current();
    struct kernel_context context;
    struct xstate state;
    if (!read_frame(&context, &state)) {
        const struct trap bad_frame = {.info = {.si_signo = SIGSEGV, .si_code = SI_KERNEL}};
        event_begin(STOP_SYSCALL_ENTRY, 0);
        signal_deliver_trap(&bad_frame);
    } else if (!signals_set_mask(context.mask)) {
        event_begin(STOP_SYSCALL_ENTRY, 0);
        event_commit();
        return false;
    } else {
        event_begin(STOP_SYSCALL, context.machine.gregs[REG_RAX]);
        registers_from_context(&thread->registers, context.machine.gregs);
        signal_set_alternate_stack(&context.stack);
        record_new_state(&state);
    }
    event_commit();
    return true;
}
