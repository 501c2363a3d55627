#include "guest/stub/batch.h"

#include "core/base/guarded_copy.h"
#include "guest/stub/channel.h"
#include "guest/stub/hooks.h"

static const struct event_record *event_at(uint64_t offset) {
    return (const struct event_record *)(CHANNEL->batch + offset);
}

static bool has_reached(const struct event_record *event, const struct exit_note *note,
                        const struct registers *registers) {
    bool is_expected = event->stop == STOP_INSTRUCTION ? note->kind == EXIT_CPUID || note->kind == EXIT_INPUT
                                                       : note->kind == EXIT_SYSCALL;
    return is_expected && event_check_registers(event, registers) == 0;
}

/* Returns the offset of the next event. */
static uint64_t apply_effects(const struct event_record *event, struct registers *registers) {
    const struct record *record = record_next(&event->header);
    for (; record->type != RECORD_END; record = record_next(record)) {
        const struct bytes_record *write = (const void *)record;
        if (record->type == RECORD_REGISTERS) {
            record_apply_registers((const void *)record, registers);
        } else {
            guarded_copy(as_pointer(write->address), write->bytes, RECORD_TAIL_BYTES(write));
        }
    }
    return as_address(record_next(record)) - as_address(CHANNEL->batch);
}

/* An entry is always followed by its syscall's completion, and the two are applied together. */
uint64_t batch_apply(const struct exit_note *note, uint64_t steps_before, uint64_t steps_allowed) {
    struct run_state *run = &CHANNEL->run;
    if (run->batch_used == run->batch_size || steps_allowed < 2) {
        return 0;
    }
    struct registers *registers = &CHANNEL->context.registers;
    const struct event_record *event = event_at(run->batch_used);
    const uint64_t rcx = registers->value[RCX];
    const uint64_t r11 = registers->value[R11];
    const uint64_t flags = registers->value[RFLAGS];
    event_impose_flags(event, registers);
    if (note->kind == EXIT_SYSCALL) {
        registers_enter_syscall(registers);
    }
    if (!has_reached(event, note, registers)) {
        registers->value[RCX] = rcx;
        registers->value[R11] = r11;
        registers->value[RFLAGS] = flags;
        return 0;
    }
    if (CHANNEL->hooks.has_log && note->kind == EXIT_SYSCALL) {
        hooks_log_syscall(event->syscall, steps_before);
    }
    uint64_t steps = 1;
    if (event->stop == STOP_SYSCALL_ENTRY) {
        run->batch_used = apply_effects(event, registers);
        run->entries_applied++;
        steps++;
        event = event_at(run->batch_used);
    }
    if (event->stop == STOP_SYSCALL) {
        registers_complete_syscall(registers, event->result);
    }
    run->last_applied = run->batch_used;
    run->batch_used = apply_effects(event, registers);
    return steps;
}
