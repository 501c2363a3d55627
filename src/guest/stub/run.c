#include "guest/stub/run.h"

#include "guest/stub/batch.h"
#include "guest/stub/channel.h"
#include "guest/stub/filters.h"
#include "guest/stub/hooks.h"
#include "guest/stub/state_stores.h"
#include "guest/stub/switch.h"

#define RUN (&CHANNEL->run)
/* Bounds the time between looks at `should_stop`. */
#define LARGEST_SHARE (1UL << 18)

static int64_t counter_start;

static void fill_counters(void) {
    uint64_t left = RUN->step_limit > RUN->steps ? RUN->step_limit - RUN->steps : 0;
    counter_start =
        -(int64_t)min_u64(left / COUNTER_COUNT, CHANNEL->hooks.has_trail ? TRAIL_SHARE : LARGEST_SHARE) - 1;
#pragma GCC unroll 8
    for (unsigned index = 0; index < COUNTER_COUNT; index++) {
        CONTEXT->counters[index] = counter_start;
    }
}

static uint64_t steps_so_far(void) {
    uint64_t steps = RUN->steps;
#pragma GCC unroll 8
    for (unsigned index = 0; index < COUNTER_COUNT; index++) {
        steps += (uint64_t)(CONTEXT->counters[index] - counter_start);
    }
    return steps;
}

static uint64_t steps_at(const struct exit_note *note) {
    return steps_so_far() + (uint64_t)(int64_t)note->correction;
}

static void take_count(uint64_t more_steps) {
    RUN->steps = steps_so_far() + more_steps;
    fill_counters();
}

static const struct index_entry *find_block(void) {
    const struct cache_index *index = &CHANNEL->index;
    uint64_t pc = CONTEXT->registers.value[RIP];
    for (uint32_t slot = cache_hash(pc);; slot++) {
        const struct index_entry *entry = &index->entries[slot & index->mask];
        if (entry->header == 0) {
            return NULL;
        }
        if (entry->pc == pc && index->has_region[entry->region]) {
            CONTEXT->target = CODE_CACHE_START + entry->body;
            return entry;
        }
    }
}

static bool follow_branch(void) {
    const struct index_entry *entry = find_block();
    if (entry != NULL) {
        uint64_t *table = as_pointer(BRANCH_TABLE_START);
        table[(uint16_t)entry->pc] = CODE_CACHE_START + entry->header;
    }
    return entry != NULL;
}

/* For the exits after which the same block goes on. */
static bool can_resume(const struct exit_note *note) {
    switch (note->kind) {
    case EXIT_BUDGET:
        take_count(0);
        return RUN->steps <= RUN->step_limit && !RUN->should_stop;
    case EXIT_XSAVE:
    case EXIT_XSAVEC:
    case EXIT_FXSAVE:
    case EXIT_FNSTENV:
        state_stores_normalise(note);
        return true;
    case EXIT_XGETBV:
        if ((uint32_t)CONTEXT->registers.value[RCX] == 0) {
            CONTEXT->registers.value[RAX] = CHANNEL->layout.enabled;
        }
        return true;
    case EXIT_SEARCH:
        return !filter_search(note);
    case EXIT_BREAKPOINT:
        return steps_at(note) < RUN->first_breakpoint_step || !filter_breakpoint(note);
    case EXIT_HOOK:
        return hooks_log_hit((uint32_t)CONTEXT->operand, steps_at(note));
    case EXIT_WATCH:
        return !filter_watch(note) || (CHANNEL->hooks.has_log && hooks_log_hit(WATCH_HOOK, steps_at(note)));
    default:
        return false;
    }
}

static bool apply_events(const struct exit_note *note) {
    uint64_t uncounted = (uint64_t)(int64_t)note->correction; /* the instructions of a limited block */
    uint64_t steps = steps_so_far() + uncounted;
    uint64_t applied = batch_apply(note, steps, steps < RUN->step_limit ? RUN->step_limit - steps : 0);
    take_count(applied > 0 ? applied + uncounted : 0);
    RUN->steps_at_event = applied > 0 ? RUN->steps : RUN->steps_at_event;
    if (applied > 0 && CHANNEL->hooks.has_log) {
        hooks_log_event((const void *)(CHANNEL->batch + RUN->last_applied), applied, RUN->steps);
    }
    return applied > 0;
}

static enum run_end run_to_end(void) {
    while (CONTEXT->log_cursor <= CHANNEL->hooks.log_limit) {
        stub_enter_cache();
        uint64_t *value = CONTEXT->registers.value;
        value[RFLAGS] = (value[RFLAGS] & FLAGS_WRITABLE) | FLAGS_ALWAYS_SET;
        if (CONTEXT->exit == NO_NOTE_FAULT) {
            return END_AT_FAULT;
        }
        if (CONTEXT->exit == NO_NOTE_MISS) {
            if (!follow_branch()) {
                return END_AT_MISS;
            }
            continue;
        }
        const struct exit_note *note = as_pointer(CODE_CACHE_START + CONTEXT->exit);
        value[RIP] = note->pc;
        if (can_resume(note)) {
            CONTEXT->target = CODE_CACHE_START + note->host;
        } else if (!apply_events(note)) {
            return END_AT_EXIT;
        } else if (RUN->batch_used == RUN->batch_size) {
            return END_OF_BATCH;
        } else if (find_block() == NULL) {
            return END_AT_MISS;
        }
    }
    return END_OF_LOG;
}

enum run_end run_program(void) {
    xstate_restore(&CHANNEL->xstate, CHANNEL->layout.mask);
    registers_write_bases(&CONTEXT->registers);
    fill_counters();
    enum run_end end = run_to_end();
    take_count(0);
    registers_read_bases(&CONTEXT->registers);
    state_stores_save(&CHANNEL->xstate);
    return end;
}
