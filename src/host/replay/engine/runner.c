#include "host/replay/engine/runner.h"

/* Counted blocks can pass their limit by less than this, so the last steps are taken in limited blocks. */
#define MARGIN (BLOCK_MAX_INSTRUCTIONS + 1)

struct runner {
    struct engine *engine;
    struct stub_process *process;
    const struct run_plan *plan;
    struct replay_channel *channel;
    struct code_source source; /* the plan's, but noting each region that it hands out */
    uint64_t target;           /* where to go on in the cache, or 0 to look up rip */
    bool is_branch_target;
    bool needs_limited_block;
    bool must_pass_watch;
    bool is_passing_watch;
    bool is_over;
    struct run_report report;
};

void runner_forget_regions(struct stub_process *process) {
    process->regions.count = 0;
    process->generation = 0;
}

static void mark_region(struct engine *engine, uint32_t key) {
    if (!engine->channel->index.has_region[key]) {
        engine->channel->index.has_region[key] = true;
        VECTOR_PUSH(&engine->marked_regions, key);
    }
}

static struct code_region noting_region_at(void *context, uint64_t pc) {
    struct runner *runner = context;
    struct code_region region = runner->plan->source.region_at(runner->plan->source.context, pc);
    uint32_t key = region_key(region.id, runner->plan->mode);
    if (!runner->channel->index.has_region[key]) {
        mark_region(runner->engine, key);
        VECTOR_PUSH(&runner->process->regions, region.id);
    }
    return region;
}

static size_t passing_read(void *context, uint64_t pc, uint8_t *present, uint8_t *original, size_t size) {
    const struct code_source *source = &((struct runner *)context)->plan->source;
    return source->read(source->context, pc, present, original, size);
}

static void mark_regions(const struct runner *runner) {
    struct engine *engine = runner->engine;
    VECTOR_EACH(key, &engine->marked_regions) {
        engine->channel->index.has_region[*key] = false;
    }
    engine->marked_regions.count = 0;
    mark_region(engine, region_key(VOLATILE_REGION, runner->plan->mode));
    VECTOR_EACH(id, &runner->process->regions) {
        mark_region(engine, region_key(*id, runner->plan->mode));
    }
}

/* Called whenever nothing points into the cache but the process's branch table. */
static bool prepare_cache(struct runner *runner) {
    struct stub_process *process = runner->process;
    translator_select(runner->engine->translator, &runner->source, runner->plan->mode);
    uint32_t generation = translator_generation(runner->engine->translator);
    if (process->generation == generation && process->mode == runner->plan->mode) {
        return true;
    }
    process->generation = generation;
    process->mode = runner->plan->mode;
    return ENGINE_SYSCALL(runner->engine, process, SYS_madvise, BRANCH_TABLE_START, BRANCH_TABLE_BYTES,
                          MADV_DONTNEED) == 0;
}

static void finish(struct runner *runner, enum run_outcome outcome) {
    runner->is_over = true;
    runner->report.outcome = outcome;
}

static void distrust(struct runner *runner) {
    stub_process_misbehaved();
    finish(runner, RAN_INTO_FAILURE);
}

static uint64_t steps_left(const struct runner *runner) {
    return runner->plan->step_limit - runner->channel->run.steps;
}

static void choose_target(struct runner *runner) {
    struct translator *translator = runner->engine->translator;
    const struct run_listener *listener = runner->engine->listener;
    uint64_t pc = runner->channel->context.registers.value[RIP];
    if (runner->is_passing_watch) {
        finish(runner, RAN_PAST_WATCH);
    } else if (steps_left(runner) == 0) {
        finish(runner, RAN_TO_LIMIT);
    } else if (runner->channel->run.should_stop && !runner->needs_limited_block && !runner->must_pass_watch) {
        finish(runner, RAN_UNTIL_ASKED);
    } else if (!prepare_cache(runner) ||
               (listener != NULL && !listener->resume(listener->context, runner->channel->run.steps))) {
        finish(runner, RAN_INTO_FAILURE);
    } else if (runner->must_pass_watch) {
        translator_select(translator, &runner->source, WATCH_NOTHING);
        runner->target = translator_enter_limited(translator, pc, 1);
        runner->is_passing_watch = true;
    } else if (runner->needs_limited_block || steps_left(runner) <= MARGIN) {
        runner->target =
            translator_enter_limited(translator, pc, (unsigned)min_u64(steps_left(runner), MARGIN));
    } else {
        runner->target = translator_enter(translator, pc, runner->is_branch_target);
    }
    if (!runner->is_over && runner->target == 0) {
        finish(runner, RAN_TO_NO_CODE);
    }
    runner->needs_limited_block = runner->is_branch_target = false;
}

static void refresh(struct runner *runner) {
    if (translator_refresh(runner->engine->translator, runner->channel->context.registers.value[RIP]) == 0) {
        finish(runner, RAN_TO_NO_CODE);
    }
}

static void judge_candidate(struct runner *runner, const struct exit_note *note) {
    if (runner->plan->matches == NULL) {
        distrust(runner);
        return;
    }
    enum verdict verdict = runner->plan->matches(runner->plan->context);
    if (verdict == VERDICT_NO) {
        runner->target = CODE_CACHE_START + note->host;
    } else {
        finish(runner, verdict == VERDICT_YES ? RAN_TO_MATCH : RAN_INTO_FAILURE);
    }
}

static void pass_hook(struct runner *runner, const struct exit_note *note, uint64_t id) {
    const struct run_listener *listener = runner->engine->listener;
    bool is_renewed = false;
    if (listener == NULL || id >= MAX_HOOKS) {
        distrust(runner);
    } else if (!listener->hit(listener->context, (uint32_t)id, runner->channel->run.steps, &is_renewed)) {
        finish(runner, RAN_INTO_FAILURE);
    } else if (!is_renewed) {
        runner->channel->run.steps -= (uint64_t)(int64_t)note->correction;
        runner->target = CODE_CACHE_START + note->host;
    }
}

static void turn_log(struct runner *runner) {
    const struct run_listener *listener = runner->engine->listener;
    if (listener == NULL) {
        distrust(runner);
    } else if (listener->turn_log(listener->context)) {
        runner->target = runner->channel->context.target;
    } else {
        finish(runner, RAN_INTO_FAILURE);
    }
}

static void handle_exit(struct runner *runner, const struct exit_note *note) {
    struct cache_context *context = &runner->channel->context;
    switch (note->kind) {
    case EXIT_LINK:
        translator_link(runner->engine->translator, note);
        break;
    case EXIT_BUDGET:
        runner->needs_limited_block = true; /* to get past the instruction that sets the flags */
        break;
    case EXIT_STEPPED_TO:
        context->registers.value[RIP] = context->operand;
        break;
    case EXIT_STEPPED:
        break;
    case EXIT_STALE:
        refresh(runner);
        break;
    case EXIT_SEARCH:
        judge_candidate(runner, note);
        break;
    case EXIT_BREAKPOINT:
        finish(runner, RAN_TO_BREAKPOINT);
        break;
    case EXIT_HOOK:
        pass_hook(runner, note, context->operand);
        break;
    case EXIT_WATCH:
        runner->must_pass_watch = runner->engine->listener == NULL;
        if (!runner->must_pass_watch) {
            pass_hook(runner, note, WATCH_HOOK);
        }
        break;
    default:
        runner->report.exit_kind = note->kind;
        finish(runner, RAN_TO_EXIT);
    }
}

static void handle_fault(struct runner *runner) {
    struct cache_context *context = &runner->channel->context;
    const struct fault_site *site =
        translator_locate_fault(runner->engine->translator, context->registers.value[RIP]);
    if (site == NULL) {
        failure_note("memory that the trace describes is not there to be compared");
        finish(runner, RAN_INTO_FAILURE);
        return;
    }
    for (unsigned index = 0; index < GENERAL_REGISTER_COUNT; index++) {
        if (site->spilled & REGISTER_BIT(index)) {
            context->registers.value[index] = context->spill[index];
        }
    }
    context->registers.value[RIP] = site->pc;
    runner->channel->run.steps += (uint64_t)(int64_t)site->correction;
    if (context->registers.value[RFLAGS] & FLAG_TRAP) {
        finish(runner, runner->is_passing_watch ? RAN_PAST_WATCH : RAN_PAST_TRAP_FLAG);
    } else if (site->is_self_check && (context->registers.value[RFLAGS] & FLAG_ALIGNMENT_CHECK)) {
        runner->needs_limited_block = true; /* which does without the check's unaligned loads */
    } else if (site->is_self_check) {
        refresh(runner);
    } else {
        finish(runner, RAN_TO_FAULT);
    }
}

/* Any bytes of the cache might be passed off as a note, and the program's constants are among them. */
static void read_note(struct runner *runner) {
    struct replay_channel *channel = runner->channel;
    const uint8_t *cache = (const uint8_t *)channel + (CODE_CACHE_START - CHANNEL_START);
    uint64_t offset = CHANNEL_READ_ONCE(channel->context.exit);
    struct exit_note note = {.host = UINT32_MAX};
    if (offset <= CODE_CACHE_BYTES - sizeof note) {
        memcpy(&note, cache + offset, sizeof note);
    }
    if (note.host > CODE_CACHE_BYTES - sizeof(uint32_t)) {
        distrust(runner);
        return;
    }
    channel->run.steps += (uint64_t)(int64_t)note.correction;
    handle_exit(runner, &note);
}

static void run_once(struct runner *runner) {
    struct replay_channel *channel = runner->channel;
    channel->context.target = runner->target;
    runner->target = 0;
    if (!engine_command(runner->engine, runner->process, COMMAND_RUN)) {
        finish(runner, RAN_INTO_FAILURE);
    } else if (channel->result == END_AT_EXIT) {
        read_note(runner);
    } else if (channel->result == END_AT_MISS) {
        runner->is_branch_target = true;
    } else if (channel->result == END_AT_FAULT) {
        handle_fault(runner);
    } else if (channel->result == END_OF_LOG) {
        turn_log(runner);
    } else {
        finish(runner, RAN_OUT_OF_BATCH);
    }
}

struct run_report runner_run(struct engine *engine, struct stub_process *process, struct thread_state *thread,
                             const struct run_plan *plan) {
    struct replay_channel *channel = engine->channel;
    struct runner runner = {.engine = engine, .process = process, .plan = plan, .channel = channel};
    runner.source = (struct code_source){noting_region_at, passing_read, &runner};
    mark_regions(&runner);
    translator_select(engine->translator, &runner.source, plan->mode);
    translator_set_probes(engine->translator, plan->probes, plan->probe_count);

    const uint64_t trap_flag = thread->registers.value[RFLAGS] & FLAG_TRAP;
    channel->context.registers = thread->registers;
    channel->context.registers.value[RFLAGS] &= ~FLAG_TRAP;
    memcpy(&channel->xstate, &thread->xstate, engine->layout.size);
    channel->run.steps = 0;
    channel->run.step_limit = plan->step_limit > MARGIN ? plan->step_limit - MARGIN : 0;
    while (!runner.is_over) {
        if (runner.target == 0) {
            choose_target(&runner);
        } else {
            run_once(&runner);
        }
    }
    thread->registers = channel->context.registers;
    thread->registers.value[RFLAGS] |= trap_flag;
    memcpy(&thread->xstate, &channel->xstate, engine->layout.size);
    runner.report.steps = CHANNEL_READ_ONCE(channel->run.steps);
    bool is_stopped_by_nobody = runner.report.outcome == RAN_UNTIL_ASKED && engine->poll == NULL;
    if (runner.report.steps > plan->step_limit || is_stopped_by_nobody) {
        runner.report.steps = 0;
        distrust(&runner);
    }
    return runner.report;
}
