#include "guest/stub/filters.h"

#include "core/base/agent_expression.h"
#include "core/base/guarded_copy.h"
#include "guest/stub/channel.h"
#include "guest/stub/switch.h"

#define FLAG_ZERO 0x40UL
#define STRING_REGISTERS (REGISTER_BIT(RCX) | REGISTER_BIT(RSI) | REGISTER_BIT(RDI) | REGISTER_BIT(RAX))

static bool general_registers_match(const struct registers *wanted, uint32_t ignored) {
    for (unsigned index = 0; index < GENERAL_REGISTER_COUNT; index++) {
        if (!(ignored & REGISTER_BIT(index)) && CONTEXT->registers.value[index] != wanted->value[index]) {
            return false;
        }
    }
    return true;
}

/* A thread can be stopped part of the way through a rep instruction. If running some of this one could lead
 * to the wanted registers, it is run that far; whatever comes of that, the rest of it follows as it would
 * have. */
static void repeat_partly(const struct exit_note *note, const struct registers *wanted) {
    uint64_t *value = CONTEXT->registers.value;
    uint64_t count = value[RCX] - wanted->value[RCX];
    uint64_t distance =
        count * (note->detail & REPEAT_SIZE_MASK) * (value[RFLAGS] & FLAG_DIRECTION ? UINT64_MAX : 1);
    if (value[RCX] <= wanted->value[RCX] || !general_registers_match(wanted, STRING_REGISTERS) ||
        (value[RDI] + distance != wanted->value[RDI] && value[RSI] + distance != wanted->value[RSI])) {
        return;
    }
    uint64_t source = value[RSI];
    uint64_t destination = value[RDI];
    uint64_t accumulator = value[RAX];
    uint64_t flags = value[RFLAGS];
    __asm__ volatile("lea -128(%%rsp), %%rsp; push %[flags]; popfq; call *%[copy]; pushfq; pop %[flags]; "
                     "cld; lea 128(%%rsp), %%rsp"
                     : "+c"(count), "+S"(source), "+D"(destination), "+a"(accumulator), [flags] "+r"(flags)
                     : [copy] "r"(note + 1)
                     : "memory", "cc");
    /* A comparison that ends early has changed no memory, so it can simply be done again. */
    if (!(note->detail & (flags & FLAG_ZERO ? REPEAT_WHILE_UNEQUAL : REPEAT_WHILE_EQUAL))) {
        value[RCX] = wanted->value[RCX];
        value[RSI] = source;
        value[RDI] = destination;
        value[RAX] = accumulator;
    }
}

/* Whichever word or line tells this state apart is what the probe checks next time. */
static bool memory_matches(const struct search_filter *search) {
    const uint64_t *stack = as_pointer(search->stack_address);
    for (size_t index = 0; index < search->stack_size / sizeof *stack; index++) {
        if (stack[index] != search->stack[index]) {
            CONTEXT->word_address = as_address(stack + index);
            CONTEXT->search_key = -search_sum(&search->registers, search->stack[index]);
            return false;
        }
    }
    for (const struct suspect_line *line = search->lines; line < search->lines + search->line_count; line++) {
        if (digest_line(as_pointer(line->address)) != line->hash) {
            CONTEXT->line_address = line->address;
            CONTEXT->line_hash = line->hash;
            return false;
        }
    }
    return true;
}

/* The same for the vector registers. */
static bool vectors_match(const struct xstate *wanted) {
    xstate_save(&CHANNEL->xstate, CHANNEL->layout.mask);
    for (size_t at = XSTATE_XMM_REGISTERS; at < XSTATE_XMM_END; at += sizeof(uint64_t)) {
        if (load_u64(CHANNEL->xstate.bytes + at) != load_u64(wanted->bytes + at)) {
            CONTEXT->vector_reader = as_address(stub_vector_readers) +
                                     (at - XSTATE_XMM_REGISTERS) / sizeof(uint64_t) * VECTOR_READER_BYTES;
            CONTEXT->vector_key = -load_u64(wanted->bytes + at);
            return false;
        }
    }
    return xstate_equal(&CHANNEL->layout, &CHANNEL->xstate, wanted);
}

bool filter_search(const struct exit_note *note) {
    const struct search_filter *search = &CHANNEL->search;
    if (!search->is_active) {
        return false;
    }
    if (note->detail != 0 && search->has_xstate) {
        repeat_partly(note, &search->registers);
    }
    /* Some arithmetic flags may be undefined. A state that differs only there is given the recorded ones. */
    if (!general_registers_match(&search->registers, 0) ||
        ((CONTEXT->registers.value[RFLAGS] ^ search->registers.value[RFLAGS]) & FLAG_DIRECTION) ||
        !memory_matches(search) || registers_read_fs_base() != search->registers.value[FS_BASE] ||
        registers_read_gs_base() != search->registers.value[GS_BASE]) {
        return false;
    }
    return !search->has_xstate || vectors_match(&search->xstate);
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size) {
    (void)context;
    return guarded_copy(bytes, as_pointer(address), size);
}

bool filter_breakpoint(const struct exit_note *note) {
    const struct agent_target target = {&CONTEXT->registers, read_memory, NULL};
    const struct channel_breakpoint *end = CHANNEL->breakpoints + CHANNEL->run.breakpoint_count;
    registers_read_bases(&CONTEXT->registers);
    for (const struct channel_breakpoint *breakpoint = CHANNEL->breakpoints; breakpoint < end; breakpoint++) {
        if (breakpoint->address == note->pc &&
            agent_conditions_hold(CHANNEL->conditions + breakpoint->conditions, breakpoint->conditions_size,
                                  &target)) {
            return true;
        }
    }
    return false;
}

bool filter_watch(const struct exit_note *note) {
    const uint64_t *value = CONTEXT->registers.value;
    uint64_t element = note->detail & ACCESS_SIZE_MASK;
    uint64_t size = element * (note->detail & ACCESS_REPEATS ? value[RCX] : 1);
    uint64_t start = channel_operand_address(note);
    if ((note->detail & ACCESS_REPEATS) && (value[RFLAGS] & FLAG_DIRECTION)) {
        start -= size - element;
    }
    bool is_touched = false;
    for (uint32_t index = 0; index < CHANNEL->run.watchpoint_count; index++) {
        const struct channel_watchpoint *watchpoint = &CHANNEL->watchpoints[index];
        if ((watchpoint->accesses & note->detail) && size != 0 && start < watchpoint->end &&
            start + size > watchpoint->start) {
            is_touched = true;
            if (watchpoint->stops_on_touch && !(note->detail & ACCESS_MAY_SKIP)) {
                CHANNEL->run.watchpoint_hit = index;
            }
        }
    }
    /* Where a write's extent is unknown, the controller compares values after it. */
    return is_touched || (element == 0 && (note->detail & ACCESS_WRITES));
}
