#include "guest/recorder/syscalls/call.h"

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/timers.h"
#include "guest/recorder/memory/page_digests.h"
#include "guest/recorder/signals/signals.h"
#include "guest/recorder/syscalls/output_lock.h"
#include "guest/recorder/turns/turn.h"

/* How long a call that keeps the token may block before it is interrupted to let others run. */
#define COMPARED_CALL_LIMIT (20 * MILLISECOND)

static const uint8_t argument_registers[6] = {RDI, RSI, RDX, R10, R8, R9};

uint64_t call_original(unsigned index) {
    const struct thread *thread = thread_current();
    return thread->legacy_call != NULL ? thread->legacy_call->argument[index]
                                       : thread->registers.value[argument_registers[index]];
}

void call_record_entry(void) {
    event_begin(STOP_SYSCALL_ENTRY, 0);
    event_commit();
}

THREAD_PART_STORAGE(resumes_syscall);

/* A call that only the runtime's own signal interrupted is made again. */
static inline __attribute__((always_inline)) int64_t make(uint64_t number, const uint64_t arguments[6]) {
    struct thread *thread = thread_current();
    int64_t result;
    do {
        /* The kernel forgets what there was to resume at any signal. */
        signals_of(thread)->was_disturbed = *resumes_syscall(thread);
        result = entry_syscall(*resumes_syscall(thread) ? SYS_restart_syscall : number, arguments);
        *resumes_syscall(thread) = false;
    } while (result == -EINTR && signals_of(thread)->was_disturbed && !thread->interrupt);
    return result == -EINTR && signals_is_only_recalled(thread) ? RESULT_RESTART : result;
}

void call_give_up_token(void) {
    timers_cancel_alarm();
    call_record_entry();
    turn_end();
}

int64_t call_blocking(uint64_t number, const uint64_t arguments[6]) {
    call_give_up_token();
    int64_t result = make(number, arguments);
    turn_begin();
    return result;
}

/* The kernel leaves the processor unable to predict returns, so as few frames as possible lie across a
 * syscall. */
inline __attribute__((always_inline)) void call_perform(struct call *call) {
    if (call->may_block) {
        call_give_up_token();
    }
    if (call->output_stream != 0) {
        call->output_lock = output_lock_take(call->output_stream);
    }
    call->result = make(call->number, call->argument);
    if (call->may_block) {
        turn_begin();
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
    if (turn_is_shared()) {
        timers_of(thread)->alarm_interrupts = true;
        timers_set_alarm(COMPARED_CALL_LIMIT);
    }
    signals_of(thread)->was_disturbed = false;
    call->result = entry_syscall(call->number, call->argument);
    timers_of(thread)->alarm_interrupts = false;
    if (call->result == -EINTR && signals_of(thread)->was_disturbed &&
        (!thread->interrupt || signals_is_only_recalled(thread))) {
        call->result = RESULT_RESTART;
    }
    event_begin(STOP_SYSCALL_ENTRY, 0);
    page_digests_record_writes();
    event_commit();
}

void call_refuse(struct call *call, int error) {
    messages_warn(WARNING_REFUSED_SYSCALL, call->number);
    call->result = -error;
}
