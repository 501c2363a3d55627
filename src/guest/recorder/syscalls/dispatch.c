#include "guest/recorder/syscalls/dispatch.h"

#include "guest/recorder/async/async.h"
#include "guest/recorder/base/messages.h"
#include "guest/recorder/code/detours.h"
#include "guest/recorder/signals/delivery.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/clocks.h"
#include "guest/recorder/syscalls/legacy_calls.h"
#include "guest/recorder/syscalls/output_lock.h"
#include "guest/recorder/syscalls/resumption.h"
#include "guest/recorder/syscalls/screening.h"
#include "guest/recorder/syscalls/signal.h"
#include "guest/recorder/syscalls/table.h"

static void perform(struct call *call, const struct syscall_row *row) {
    if (async_is_used()) {
        async_catch_up();
    }
    if (row == NULL || row->mode == BY_COMPARISON) {
        call_perform_by_comparison(call);
        if (row == NULL && call->result != -ENOSYS) {
            messages_warn(WARNING_UNKNOWN_SYSCALL, call->number);
        }
        return;
    }
    buffers_declare_row(call, row);
    if (row->perform != NULL) {
        row->perform(call);
    } else {
        call_perform(call);
    }
}

static void record(struct call *call, const struct syscall_row *row) {
    buffers_copy_out(call);
    if (call->number == SYS_read && TABLES->tracing_news != 0) {
        signal_review_read(call);
    }
    bool is_complete = call->result != RESULT_RESTART && call->result != RESULT_TRAPPED;
    event_begin(is_complete ? STOP_SYSCALL : STOP_SYSCALL_ENTRY, is_complete ? call->result : 0);
    if (call->output_lock != NULL) {
        output_lock_release(call->output_lock);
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
    if (async_is_used() && async_poll()) {
        async_deliver();
    }
    event_commit();
}

static bool needs_no_attention(const struct thread *thread) {
    return thread->legacy_call == NULL && !thread->interrupt && !signals_of(thread)->is_traced &&
           !screening_is_on(thread) && !async_is_used() && !runtime_has_option(OPTION_CHAOS);
}

int64_t dispatch_syscall(call_observer *before) {
    struct thread *thread = thread_current();
    /* A trap has already lost two registers, so a detour and replay must lose them too. */
    if (thread->legacy_call == NULL) {
        registers_enter_syscall(&thread->registers);
    }
    if (detours_are_wanted()) {
        event_begin(STOP_SYSCALL_ENTRY, 0);
        detours_add();
        event_commit();
    }
    if (needs_no_attention(thread) && clocks_serve()) {
        return (int64_t)thread->registers.value[RAX];
    }
    /* Only a part of the call is cleared, as its buffers are many, and by a loop, as memset is slow to start.
     */
    struct call call;
    for (volatile uint64_t *word = (uint64_t *)&call; word < (uint64_t *)call.buffers; word++) {
        *word = 0;
    }
    call.number =
        thread->legacy_call != NULL ? thread->legacy_call->number : (uint32_t)thread->registers.value[RAX];
#pragma GCC unroll 6
    for (unsigned index = 0; index < COUNT_OF(call.argument); index++) {
        call.argument[index] = call_original(index);
    }
    if (signals_of(thread)->is_traced) {
        resumption_shorten_timeout(&call);
    }
    before(&call);
    const struct syscall_row *row = syscall_row(call.number);
    if (thread->interrupt) {
        /* A signal held back from before the call goes first. But a program that has just found it missing,
         * and now pauses for it, would then sleep for ever. */
        call.result = call.number == SYS_pause && !signals_is_only_recalled(thread) ? -EINTR : RESULT_RESTART;
    } else if (screening_is_on(thread) && !screening_admits(&call)) {
        row = NULL;
    } else if (thread->legacy_call != NULL && (call.number & LEGACY_SYSCALL_BIT)) {
        legacy_calls_perform(&call);
    } else if (call.number == SYS_rt_sigreturn) {
        thread->gate = GATE_PLAIN;
        return signal_return_from_handler() ? 0 : RESULT_RESTART;
    } else {
        perform(&call, row);
    }
    thread->gate = GATE_PLAIN;
    record(&call, row);
    return call.result;
}
