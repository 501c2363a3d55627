#include "guest/recorder/syscalls/traced_call.h"

#include <sys/ptrace.h>

#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/resumption.h"
#include "guest/recorder/syscalls/screening.h"
#include "guest/recorder/syscalls/table.h"
#include "guest/recorder/tracing/tracee.h"

static void enter(void) {
    if (thread_current()->legacy_call == NULL) {
        registers_enter_syscall(&thread_current()->registers);
    }
}

static void set_register(enum register_index index, uint64_t value) {
    struct registers registers = thread_current()->registers;
    if (registers.value[index] != value) {
        registers.value[index] = value;
        reports_set_registers(&registers);
    }
}

static bool is_interrupted(int64_t result) {
    return result == RESULT_RESTART || result == -EINTR;
}

/* What the kernel would have in rax, or 0 for a call that never began. */
static int64_t interruption_of(int64_t result) {
    struct tracee_report answer;
    reports_inquire(&answer);
    if (result == RESULT_RESTART) {
        return answer.interruption == RESTART_IF_ASKED ? RESTART_IF_ASKED : 0;
    }
    if (!signals_are_ready()) {
        return RESTART_ALWAYS; /* it was only the runtime that interrupted it */
    }
    return answer.interruption != 0 ? answer.interruption : -EINTR;
}

/* Leaves the thread after its syscall instruction, from where the kernel's rules may take it back. */
static void show_interruption(int64_t result, int64_t code) {
    struct registers registers = thread_current()->registers;
    registers.value[RAX] = (uint64_t)code;
    if (code == RESUME_UNLESS_HANDLED) {
        resumption_keep((uint64_t)tracee_of(thread_current())->syscall);
    }
    registers.value[RIP] += result == RESULT_RESTART ? SYSCALL_INSTRUCTION_BYTES : 0;
    reports_set_registers(&registers);
}

void traced_call_adopt(uint64_t number, uint64_t start, int64_t result) {
    struct thread_tracee *tracee = tracee_of(thread_current());
    tracee->syscall = (int64_t)number;
    resumption_adopt(start);
    tracee->is_in_syscall = number != SYS_rt_sigreturn && result != RESULT_RESTART;
    if (is_interrupted(result)) {
        int64_t code = interruption_of(result);
        if (code != 0) {
            tracee->is_in_syscall = true;
            show_interruption(result, code);
        }
    }
}

/* Its own mask would let a second signal in while one is held. */
static bool sets_mask(uint64_t number) {
    const struct syscall_row *row = syscall_row((uint32_t)number);
    return row != NULL && row->perform == perform_masked_wait;
}

/* Returns false if the call is to be skipped. */
static bool stop_before(struct tracee_report *report) {
    struct thread *thread = thread_current();
    bool is_emulated = (tracee_of(thread)->resume_flags & RESUME_WITHOUT_SYSCALL) != 0;
    enter();
    call_record_entry();
    reports_make_in_syscall(report);
    signals_release();
    return !is_emulated && tracee_of(thread)->is_in_syscall;
}

static int64_t skip(int64_t result) {
    struct registers *registers = &thread_current()->registers;
    enter();
    event_begin(STOP_SYSCALL, result);
    registers_complete_syscall(registers, result);
    event_commit();
    return 0;
}

/* The kernel starts a call that the tracer has seen, whatever signals have come meanwhile. */
static int64_t make(call_observer *before) {
    struct thread *thread = thread_current();
    struct thread_tracee *tracee = tracee_of(thread);
    tracee->syscall = (int64_t)thread->registers.value[RAX];
    tracee->is_in_syscall = true;
    uint64_t number = resumption_begin((uint64_t)tracee->syscall);
    if (number != (uint64_t)tracee->syscall) {
        enter();
        call_record_entry();
        set_register(RAX, number);
    }
    if (thread->interrupt && !(sets_mask(number) && signals_of(thread)->has_held)) {
        signals_postpone();
    }
    int64_t result = dispatch_syscall(before);
    signals_end_postponement();
    tracee->is_in_syscall = tracee->syscall != SYS_rt_sigreturn || result == RESULT_RESTART;
    return result;
}

/* `last` is left with the registers of the last stop, if there is one. Returns false if the call is skipped.
 */
static bool pass_stops(struct tracee_report *last) {
    const struct thread *thread = thread_current();
    if (screening_is_from_vdso()) {
        return true;
    }
    if ((tracee_of(thread)->resume_flags & (RESUME_TO_SYSCALL | RESUME_WITHOUT_SYSCALL)) &&
        !stop_before(last)) {
        return false;
    }
    struct tracee_report filtered = {.kind = REPORT_EVENT, .event = PTRACE_EVENT_SECCOMP};
    if (!tracee_wants_event(thread, filtered.event) || !screening_calls_tracer(&filtered.event_message)) {
        return true;
    }
    *last = filtered;
    return stop_before(last);
}

void traced_call_dispatch(call_observer *before) {
    struct thread *thread = thread_current();
    enter();
    if (thread->interrupt) {
        call_record_entry();
        return;
    }
    const bool is_hidden = screening_is_from_vdso() && !(tracee_of(thread)->resume_flags & RESUME_FOR_STEP);
    const uint64_t next_instruction = thread->registers.value[RIP] + SYSCALL_INSTRUCTION_BYTES;
    struct tracee_report stop = {.kind = REPORT_SYSCALL_ENTRY, .registers.value[RIP] = next_instruction};
    int64_t result = pass_stops(&stop) ? make(before) : skip((int64_t)stop.registers.value[RAX]);
    if (is_interrupted(result)) {
        int64_t code = interruption_of(result);
        code = tracee_of(thread)->syscall == SYS_pause ? RESTART_UNLESS_HANDLED : code;
        show_interruption(result, code != 0 ? code : RESTART_ALWAYS);
    }
    if (stop.registers.value[RIP] != next_instruction) {
        set_register(RIP, stop.registers.value[RIP]);
    }
    if (!is_hidden) {
        tracee_leave_syscall();
    }
}
