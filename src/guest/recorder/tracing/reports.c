#include "guest/recorder/tracing/reports.h"

#include <errno.h>

#include "guest/recorder/base/timers.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/code/patches.h"
#include "guest/recorder/turns/events.h"
#include "guest/recorder/turns/turn.h"

#define OPCODE_POP_FLAGS 0x9d

THREAD_PART_STORAGE(tracee_of);
THREAD_PART_STORAGE(user_dispatch_of);

/* A SIGTRAP that the program has sent can take the place of ours. */
static void send(struct tracee_report *report) {
    struct thread *thread = thread_current();
    struct thread_tracee *tracee = tracee_of(thread);
    report->syscall = tracee->is_in_syscall ? tracee->syscall : NOT_IN_SYSCALL;
    report->blocked = signals_of(thread)->blocked;
    report->dispatch = *user_dispatch_of(thread);
    signals_of(thread)->is_summoned = false;
    signals_of(thread)->is_reporting = true;
    while (!report->is_answered && signals_of(thread)->is_reporting) {
        __asm__ volatile("int3" : : "D"(report) : "memory");
    }
    signals_of(thread)->is_reporting = false;
    tracee->is_attached = report->is_attached;
    tracee->options = report->options;
    tracee->resume_flags = report->resume_flags;
    if (report->has_more) {
        signals_of(thread)->is_summoned = true;
    }
    signals_review_interrupt();
}

void reports_inquire(struct tracee_report *report) {
    *report = (struct tracee_report){.kind = REPORT_INQUIRY, .registers = thread_current()->registers};
    send(report);
}

static void record_state(const struct registers *registers, bool has_new_xstate) {
    uint64_t *value = thread_current()->registers.value;
    event_begin(STOP_HERE, 0);
    thread_current()->registers = *registers;
    value[RFLAGS] = (value[RFLAGS] & FLAGS_WRITABLE) | FLAGS_ALWAYS_SET;
    event_add_registers(RECORD_REGISTERS, ALL_REGISTERS);
    if (has_new_xstate) {
        struct xstate state;
        events_capture_xstate(&state);
        event_add_xstate(RECORD_XSTATE, &state);
    }
    event_commit();
}

void reports_set_registers(const struct registers *registers) {
    record_state(registers, false);
}

/* The tracer must find the program's own instructions, to read them and to put breakpoints on them. */
static void forbid_patches(void) {
    if (!runtime.has_tracee) {
        runtime.has_tracee = true;
        event_begin(STOP_HERE, 0);
        patches_remove_optional();
        event_commit();
    }
}

static void stop(struct tracee_report *report) {
    struct thread *thread = thread_current();
    forbid_patches();
    if (tracee_of(thread)->forces_trap_flag) {
        report->registers.value[RFLAGS] &= ~FLAG_TRAP;
    }
    signals_block(~OWNED_SIGNALS);
    timers_cancel_alarm();
    turn_end();
    send(report);
    turn_begin();
    signals_of(thread)->blocked = report->blocked & ~UNBLOCKABLE_SIGNALS;
    *user_dispatch_of(thread) = report->dispatch;
    tracee_of(thread)->syscall = report->syscall;
    tracee_of(thread)->is_in_syscall = (int32_t)report->syscall != NOT_IN_SYSCALL;
}

/* Whatever a popf leaves in the flag is the program's. */
static void prepare_step(struct registers *registers) {
    struct thread_tracee *tracee = tracee_of(thread_current());
    uint8_t opcode = 0;
    tracee->forces_trap_flag = false;
    if (tracee->resume_flags & RESUME_FOR_STEP) {
        user_read(&opcode, registers->value[RIP], sizeof opcode);
        tracee->forces_trap_flag = !(registers->value[RFLAGS] & FLAG_TRAP) && opcode != OPCODE_POP_FLAGS;
        registers->value[RFLAGS] |= FLAG_TRAP;
    }
}

void reports_make(struct tracee_report *report) {
    report->registers = thread_current()->registers;
    stop(report);
    prepare_step(&report->registers);
    record_state(&report->registers, report->has_new_xstate);
}

void reports_make_in_syscall(struct tracee_report *report) {
    struct thread *thread = thread_current();
    const uint64_t *value = thread->registers.value;
    tracee_of(thread)->is_in_syscall = true;
    tracee_of(thread)->syscall = (int64_t)value[RAX];
    report->registers = thread->registers;
    registers_complete_syscall(&report->registers, -ENOSYS);
    stop(report);
    prepare_step(&report->registers);
    struct registers before = report->registers;
    before.value[RIP] = value[RIP];
    before.value[RAX] = (uint64_t)report->syscall;
    record_state(&before, report->has_new_xstate);
}
