#include "host/why/past/probe.h"

#include "host/session/seek.h"
#include "host/why/past/store.h"

/* In a short run each takes a few milliseconds. */
#define MOST_PROBES 24
#define MOST_PROBES_OF_A_SHORT_RUN 96
#define STEPS_OF_A_SHORT_RUN 20000000
#define MOST_CHANGES_SOUGHT 3
#define OPMASK_COMPONENT 5

#define FLAG_PARITY 0x4UL
#define FLAG_ZERO 0x40UL
#define FLAG_SIGN 0x80UL
#define FLAG_OVERFLOW 0x800UL

static const struct probe_answer *ask(struct past *past, instant at) {
    VECTOR_EACH(answer, &past->has.answers) {
        if (answer->at == at) {
            return answer;
        }
    }
    const struct thread_view *thread = &past->thread;
    if (at != past_end(past)) {
        const struct past_time time = past_time_of(past, at);
        const bool is_short = stretch_of(past, past_end(past))->clock < STEPS_OF_A_SHORT_RUN;
        if (past->has.answers.count >= (is_short ? MOST_PROBES_OF_A_SHORT_RUN : MOST_PROBES) ||
            !visit_move(past->visit, time.moment, time.tid)) {
            return NULL;
        }
        thread = &past->visit->thread;
    }
    const struct xstate_layout *layout = &past->visit->inquiry->trace->header->xstate;
    struct probe_answer answer = {.at = at, .registers = thread->registers};
    if ((layout->mask >> OPMASK_COMPONENT & 1) &&
        layout->offset[OPMASK_COMPONENT] <= sizeof thread->xstate.bytes - sizeof answer.masks) {
        memcpy(answer.masks, thread->xstate.bytes + layout->offset[OPMASK_COMPONENT], sizeof answer.masks);
    }
    VECTOR_PUSH(&past->has.answers, answer);
    return &past->has.answers.items[past->has.answers.count - 1];
}

bool probe_registers(struct past *past, instant at, struct registers *registers) {
    const struct probe_answer *answer = ask(past, at);
    if (answer != NULL) {
        *registers = answer->registers;
    }
    return answer != NULL;
}

bool probe_mask(struct past *past, instant at, uint8_t holder, uint64_t *mask) {
    const struct probe_answer *answer = ask(past, at);
    if (answer != NULL) {
        *mask = answer->masks[holder - FIRST_MASK];
    }
    return answer != NULL;
}

bool probe_last_change(struct past *past, instant at, struct spot bytes, struct moment_name *changed) {
    const struct past_time time = past_time_of(past, at);
    const struct watched_value value = {bytes.address, bytes.size, 0};
    if (past->has.changes_sought++ >= MOST_CHANGES_SOUGHT ||
        !visit_move(past->visit, time.moment, time.tid) ||
        !session_check_value(past->visit->session, value)) {
        return false;
    }
    const enum stop_reason reason = session_go_to_last_change(past->visit->session, value).reason;
    *changed = reason == STOPPED_BY_WATCHPOINT ? moment_name_of(session_moment(past->visit->session))
                                               : (struct moment_name){0};
    return reason == STOPPED_BY_WATCHPOINT || reason == STOPPED_AT_END;
}

bool probe_condition(struct past *past, instant at, bool *holds) {
    struct registers registers;
    if (!probe_registers(past, at, &registers)) {
        return false;
    }
    const uint64_t flags = registers.value[RFLAGS];
    const bool is_less = !(flags & FLAG_SIGN) != !(flags & FLAG_OVERFLOW);
    const struct {
        ZydisMnemonic if_true;
        ZydisMnemonic if_false;
        bool truth;
    } conditions[] = {{ZYDIS_MNEMONIC_CMOVO, ZYDIS_MNEMONIC_CMOVNO, flags & FLAG_OVERFLOW},
                      {ZYDIS_MNEMONIC_CMOVB, ZYDIS_MNEMONIC_CMOVNB, flags & FLAG_CARRY},
                      {ZYDIS_MNEMONIC_CMOVZ, ZYDIS_MNEMONIC_CMOVNZ, flags & FLAG_ZERO},
                      {ZYDIS_MNEMONIC_CMOVBE, ZYDIS_MNEMONIC_CMOVNBE, flags & (FLAG_CARRY | FLAG_ZERO)},
                      {ZYDIS_MNEMONIC_CMOVS, ZYDIS_MNEMONIC_CMOVNS, flags & FLAG_SIGN},
                      {ZYDIS_MNEMONIC_CMOVP, ZYDIS_MNEMONIC_CMOVNP, flags & FLAG_PARITY},
                      {ZYDIS_MNEMONIC_CMOVL, ZYDIS_MNEMONIC_CMOVNL, is_less},
                      {ZYDIS_MNEMONIC_CMOVLE, ZYDIS_MNEMONIC_CMOVNLE, is_less || (flags & FLAG_ZERO)}};
    const unsigned mnemonic = past_operation(past, at)->mnemonic;
    for (size_t index = 0; index < COUNT_OF(conditions); index++) {
        if (mnemonic == conditions[index].if_true || mnemonic == conditions[index].if_false) {
            *holds = conditions[index].truth == (mnemonic == conditions[index].if_true);
            return true;
        }
    }
    return false;
}
