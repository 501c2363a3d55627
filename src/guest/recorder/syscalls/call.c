#include "guest/recorder/syscalls/call.h"

#include "guest/recorder/chaos/chaos.h"
#include "guest/recorder/messages.h"
#include "guest/recorder/page_digests.h"
#include "guest/recorder/patching.h"
#include "guest/recorder/signal_delivery.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/timers.h"
#include "guest/recorder/token.h"

/* How long a call that keeps the token may block before it is interrupted to let others run. */
#define COMPARED_CALL_LIMIT (20 * MILLISECOND)

static const uint8_t argument_registers[6] = {RDI, RSI, RDX, R10, R8, R9};

uint64_t call_original(unsigned index) {
    return thread_current()->registers.value[argument_registers[index]];
}

void call_record_entry(void) {
    event_begin(STOP_SYSCALL_ENTRY, 0);
    event_end();
}

static bool is_only_recalled(const struct thread *thread) {
    return thread->is_recalled && !thread->has_held;
}

/* A call that only the runtime's own signal interrupted is made again. */
static int64_t make(uint64_t number, const uint64_t arguments[6]) {
    struct thread *thread = thread_current();
    int64_t result;
    do {
        /* The kernel forgets what there was to resume at any signal. */
        thread->was_disturbed = thread->resumes_syscall;
        result = entry_syscall(thread->resumes_syscall ? SYS_restart_syscall : number, arguments);
        thread->resumes_syscall = false;
    } while (result == -EINTR && thread->was_disturbed && !thread->interrupt);
    return result == -EINTR && is_only_recalled(thread) ? RESULT_RESTART : result;
}

static void give_up_token(void) {
    timers_cancel_alarm();
    call_record_entry();
    token_release();
}

int64_t call_blocking(uint64_t number, const uint64_t arguments[6]) {
    give_up_token();
    int64_t result = make(number, arguments);
    token_acquire();
    return result;
}

/* Writes to one terminal or file are numbered in the order in which they land. The lock is never waited for
 * with the token in hand by one while another waits for the token with the lock in hand: all who write to a
 * file keep the token, and all who write to anything else give it up first. */
static void lock_output(struct call *call) {
    if (call->output_stream != 0 && runtime_is_recording()) {
        bool is_second = call->output_stream == 2 && !inode_keys_equal(ARENA->outputs[0], ARENA->outputs[1]);
        call->output_lock = &ARENA->output_locks[is_second];
        arena_lock_word(call->output_lock, SECOND);
    }
}

void call_perform(struct call *call) {
    if (call->may_block) {
        give_up_token();
    }
    lock_output(call);
    call->result = make(call->number, call->argument);
    if (call->may_block) {
        token_acquire();
    }
}

void call_perform_by_comparison(struct call *call) {
    struct thread *thread = thread_current();
    if (!runtime_is_recording()) {
        call->result = call_blocking(call->number, call->argument);
        return;
    }
    page_digests_remember();
    timers_cancel_alarm();
    if (token_is_shared()) {
        thread->alarm_interrupts = true;
        timers_set_alarm(COMPARED_CALL_LIMIT);
    }
    thread->was_disturbed = false;
    call->result = entry_syscall(call->number, call->argument);
    thread->alarm_interrupts = false;
    if (call->result == -EINTR && thread->was_disturbed && (!thread->interrupt || is_only_recalled(thread))) {
        call->result = RESULT_RESTART;
    }
    event_begin(STOP_SYSCALL_ENTRY, 0);
    page_digests_record_writes();
    event_end();
}

void call_refuse(struct call *call, int error) {
    messages_warn(WARNING_REFUSED_SYSCALL, call->number);
    call->result = -error;
}

static void perform(struct call *call, const struct syscall_row *row) {
    if (row == NULL || row->mode == BY_COMPARISON) {
        call_perform_by_comparison(call);
        if (row == NULL && call->result != -ENOSYS) {
            messages_warn(WARNING_UNKNOWN_SYSCALL, call->number);
        }
        return;
    }
    call->may_block = row->mode == MAY_BLOCK;
    buffers_declare_row(call, row);
    if (row->perform != NULL) {
        row->perform(call);
    } else {
        call_perform(call);
    }
}

static void record(struct call *call, const struct syscall_row *row) {
    bool is_complete = call->result != RESULT_RESTART && call->result != RESULT_TRAPPED;
    event_begin(is_complete ? STOP_SYSCALL : STOP_SYSCALL_ENTRY, is_complete ? call->result : 0);
    if (call->output_lock != NULL) {
        arena_unlock_word(call->output_lock);
    }
    buffers_record(call);
    if (call->result == RESULT_TRAPPED) {
        signal_deliver_trapped_syscall();
    }
    if (is_complete) {
        registers_complete_syscall(&thread_current()->registers, call->result);
        if (row != NULL && row->record != NULL) {
            row->record(call);
        }
    }
    event_end();
}

/* The kernel leaves the processor unable to predict returns, so as few frames as possible lie across a
 * syscall. */
__attribute__((flatten)) void call_dispatch(void) {
    struct thread *thread = thread_current();
    /* A trap has already lost two registers, so a detour and replay must lose them too. */
    registers_enter_syscall(&thread->registers);
    if (patching_has_detours_to_add()) {
        event_begin(STOP_SYSCALL_ENTRY, 0);
        patching_add_detours();
        event_end();
    }
    /* Only a part of the call is cleared, as its buffers are many, and by a loop, as memset is slow to start.
     */
    struct call call;
    for (volatile uint64_t *word = (uint64_t *)&call; word < (uint64_t *)call.buffers; word++) {
        *word = 0;
    }
    call.number = (uint32_t)thread->registers.value[RAX];
#pragma GCC unroll 6
    for (unsigned index = 0; index < COUNT_OF(call.argument); index++) {
        call.argument[index] = call_original(index);
    }
    if (chaos_is_on()) {
        chaos_before_syscall(&call);
    }
    const struct syscall_row *row = syscall_row(call.number);
    if (thread->interrupt) {
        /* A signal held back from before the call goes first. But a program that has just found it missing,
         * and now pauses for it, would then sleep for ever. */
        call.result = call.number == SYS_pause && !is_only_recalled(thread) ? -EINTR : RESULT_RESTART;
    } else if (call.number == SYS_rt_sigreturn) {
        signal_return_from_handler();
        return;
    } else {
        perform(&call, row);
    }
    record(&call, row);
}
