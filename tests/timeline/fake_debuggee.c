#include "fake_debuggee.h"

#include "unit.h"

#define RUN_COST (15 * MICROSECOND)
#define SAVE_COST (500 * MICROSECOND)
#define RESTORE_COST MILLISECOND
#define LOAD_COST (5 * MILLISECOND)
#define POLL_INTERVAL (2 * MILLISECOND)

struct checkpoint {
    struct debuggee *debuggee;
    struct fake_state state;
};

static uint64_t clock_reading;

uint64_t fake_clock(void) {
    return clock_reading;
}

static void rewind_script(struct debuggee *debuggee) {
    debuggee->state = (struct fake_state){0};
    memset(debuggee->state.previous_instruction, 0xff, sizeof debuggee->state.previous_instruction);
}

struct fake_saved_state *fake_leave_state(struct debuggee *debuggee, uint64_t time) {
    const uint64_t started = clock_reading;
    rewind_script(debuggee);
    while (debuggee_run(debuggee, &(struct run_request){.limit = time}).reason == STOPPED_AFTER_EXEC) {
    }
    struct fake_saved_state *saved = heap_allocate(sizeof *saved);
    saved->state = debuggee->state;
    const struct moment *moment = &saved->state.moment;
    saved->summary =
        (struct saved_state){.at = {time, moment->event, moment->image_start, saved->threads, FAKE_THREADS},
                             .depth = clock_reading - started,
                             .cost = LOAD_COST};
    for (uint32_t index = 0; index < FAKE_THREADS; index++) {
        saved->threads[index] = (struct thread_ticks){index + 1, saved->state.ticks[index]};
    }
    VECTOR_PUSH(&debuggee->saved_states, saved);
    return saved;
}

struct timeline *fake_open(struct debuggee *debuggee, struct timeline_options options) {
    rewind_script(debuggee);
    options.clock = fake_clock;
    struct timeline *timeline = timeline_open(debuggee, &options);
    assert_non_null(timeline);
    return timeline;
}

void fake_close(struct debuggee *debuggee, struct timeline *timeline) {
    timeline_close(timeline);
    assert_int_equal(debuggee->checkpoints, 0);
    VECTOR_EACH(saved, &debuggee->saved_states) {
        free(*saved);
    }
    free(debuggee->saved_states.items);
    free(debuggee->script.items);
}

static bool breaks_at(const struct run_request *request, const struct fake_step *step) {
    for (size_t index = 0; index < request->breakpoint_count; index++) {
        if (request->breakpoints[index].address == step->pc) {
            return true;
        }
    }
    return false;
}

static bool watches(const struct run_request *request, uint64_t address) {
    for (size_t index = 0; index < request->watchpoint_count; index++) {
        if (address - request->watchpoints[index].address < request->watchpoints[index].size) {
            return true;
        }
    }
    return false;
}

/* Numbers that the script skips are those of other processes. */
static bool has_reached_event(const struct debuggee *debuggee, uint64_t event) {
    for (size_t index = debuggee->state.index; index < debuggee->script.count; index++) {
        if (debuggee->script.items[index].event != 0) {
            return debuggee->script.items[index].event > event;
        }
    }
    return debuggee->state.moment.event >= event;
}

static bool is_at_goal(const struct debuggee *debuggee, const struct run_request *request) {
    const struct fake_state *state = &debuggee->state;
    return state->moment.time >= request->limit ||
           (request->until_event != 0 && has_reached_event(debuggee, request->until_event)) ||
           (request->tid != 0 && state->ticks[request->tid - 1] >= request->until_ticks);
}

static void take_steps(struct fake_state *state, const struct fake_step *step, uint64_t count) {
    clock_reading += count * step->cost;
    state->moment.time += count;
    state->moment.event = step->event != 0 ? step->event : state->moment.event;
    if (step->pc != 0) {
        state->ticks[step->tid - 1] += count;
        state->previous_instruction[step->tid - 1] = state->moment.time - 1;
    }
    if (step->is_exec) {
        state->moment.image_start = state->moment.time;
        memset(state->ticks, 0, sizeof state->ticks);
    }
    state->repeats_done += count;
    if (state->repeats_done == step->repeats) {
        state->index++;
        state->repeats_done = 0;
    }
}

/* How many can be taken with no need to look in between. */
static uint64_t stride(const struct debuggee *debuggee, const struct run_request *request,
                       const struct fake_step *step) {
    const struct fake_state *state = &debuggee->state;
    if (breaks_at(request, step) || watches(request, step->changes) || request->tid == step->tid ||
        debuggee->fails_at != 0) {
        return 1;
    }
    return min_u64(min_u64(step->repeats - state->repeats_done, request->limit - state->moment.time),
                   1 + POLL_INTERVAL / step->cost);
}

/* Takes some steps, and returns whether the run stops after them. */
static bool stops_after(struct debuggee *debuggee, const struct run_request *request,
                        struct run_result *result) {
    const struct fake_step *step = &debuggee->script.items[debuggee->state.index];
    take_steps(&debuggee->state, step, stride(debuggee, request, step));
    *result = (struct run_result){.tid = step->tid, .watch_address = step->changes};
    if (debuggee->state.moment.time == debuggee->fails_at) {
        failure_note("the fake diverged");
        result->reason = STOPPED_BY_FAILURE;
    } else if (step->is_exec) {
        result->reason = STOPPED_AFTER_EXEC;
    } else if (watches(request, step->changes)) {
        result->reason = STOPPED_BY_WATCHPOINT;
    } else {
        result->reason = STOPPED_AT_GOAL;
        return step->signal != 0 && request->stops_at_handler && request->tid == step->tid;
    }
    return true;
}

static bool stops_before(const struct debuggee *debuggee, const struct run_request *request,
                         bool checks_traps, struct run_result *result) {
    *result = (struct run_result){.reason = STOPPED_AT_GOAL, .tid = request->tid};
    if (is_at_goal(debuggee, request)) {
        return true;
    }
    result->tid = debuggee_moment(debuggee).tid;
    if (debuggee->state.index == debuggee->script.count) {
        result->reason = STOPPED_AT_END;
        return true;
    }
    const struct fake_step *step = &debuggee->script.items[debuggee->state.index];
    if (step->signal != 0) {
        result->reason = STOPPED_BEFORE_SIGNAL;
        result->signal.si_signo = step->signal;
        return checks_traps && (request->signals & SIGNAL_BIT(step->signal)) != 0;
    }
    result->reason = STOPPED_AT_BREAKPOINT;
    return checks_traps && breaks_at(request, step);
}

struct run_result debuggee_run(struct debuggee *debuggee, const struct run_request *request) {
    struct run_result result;
    clock_reading += RUN_COST;
    uint64_t next_poll = clock_reading + POLL_INTERVAL;
    for (bool checks = request->checks_start; !stops_before(debuggee, request, checks, &result);
         checks = true) {
        if (clock_reading >= next_poll && request->should_stop != NULL) {
            next_poll = clock_reading + POLL_INTERVAL;
            if (request->should_stop(request->context, debuggee->state.moment.event)) {
                result.reason = STOPPED_BY_REQUEST;
                break;
            }
        }
        if (stops_after(debuggee, request, &result)) {
            break;
        }
    }
    return result;
}

struct moment debuggee_moment(const struct debuggee *debuggee) {
    struct moment moment = debuggee->state.moment;
    moment.tid = debuggee->script.items[min_u64(debuggee->state.index, debuggee->script.count - 1)].tid;
    return moment;
}

bool debuggee_thread(const struct debuggee *debuggee, size_t index, struct thread_view *view) {
    if (index >= FAKE_THREADS) {
        return false;
    }
    view->tid = (uint32_t)index + 1;
    view->ticks = debuggee->state.ticks[index];
    view->previous_instruction = debuggee->state.previous_instruction[index];
    return true;
}

struct checkpoint *debuggee_save(struct debuggee *debuggee) {
    assert_false(debuggee->is_diverted);
    clock_reading += SAVE_COST;
    if (debuggee->refuses_saves) {
        failure_note("the fake cannot fork");
        return NULL;
    }
    debuggee->checkpoints++;
    return heap_copy(&(struct checkpoint){debuggee, debuggee->state}, sizeof(struct checkpoint));
}

bool debuggee_restore(struct debuggee *debuggee, const struct checkpoint *checkpoint) {
    clock_reading += RESTORE_COST;
    debuggee->state = checkpoint->state;
    debuggee->is_diverted = false;
    return true;
}

void checkpoint_drop(struct checkpoint *checkpoint) {
    checkpoint->debuggee->checkpoints--;
    free(checkpoint);
}

uint64_t checkpoint_cost(const struct checkpoint *checkpoint) {
    (void)checkpoint;
    return FAKE_CHECKPOINT_BYTES;
}

struct memory_use debuggee_memory_use(const struct debuggee *debuggee) {
    (void)debuggee;
    return (struct memory_use){FAKE_CHECKPOINT_BYTES, FAKE_CHECKPOINT_BYTES, FAKE_CHECKPOINT_BYTES};
}

const struct saved_state *debuggee_saved_state(const struct debuggee *debuggee, size_t index) {
    return index < debuggee->saved_states.count ? &debuggee->saved_states.items[index]->summary : NULL;
}

bool debuggee_load(struct debuggee *debuggee, const struct saved_state *state, bool echoes) {
    (void)echoes;
    const struct fake_saved_state *saved = (const void *)state;
    clock_reading += LOAD_COST;
    debuggee->state = saved->state;
    debuggee->state.moment.time += saved->is_damaged; /* which only a restore puts right */
    return !saved->is_damaged;
}

void debuggee_divert(struct debuggee *debuggee) {
    debuggee->is_diverted = true;
}
