#include "host/timeline/timeline.h"

#include "core/base/sys.h"
#include "host/base/report.h"
#include "host/timeline/reverse_search.h"
#include "host/timeline/seek.h"

static uint64_t real_clock(void) {
    return sys_clock(CLOCK_MONOTONIC);
}

struct timeline *timeline_open(struct debuggee *debuggee, const struct timeline_options *options) {
    struct timeline *timeline = heap_allocate(sizeof *timeline);
    timeline->debuggee = debuggee;
    timeline->options = *options;
    timeline->options.clock = options->clock != NULL ? options->clock : real_clock;
    timeline->waypoints = (struct waypoints){.debuggee = debuggee, .budget = options->memory_budget};
    if (!travel_save(timeline)) {
        timeline_close(timeline);
        return NULL;
    }
    return timeline;
}

void timeline_close(struct timeline *timeline) {
    waypoints_clear(&timeline->waypoints);
    free(timeline);
}

bool timeline_find_thread(const struct timeline *timeline, uint32_t tid, struct thread_view *view) {
    for (size_t index = 0; debuggee_thread(timeline->debuggee, index, view); index++) {
        if (view->tid == tid) {
            return true;
        }
    }
    return false;
}

bool timeline_has_foothold(const struct timeline *timeline, uint64_t first_event, uint64_t last_event) {
    const uint64_t present = debuggee_moment(timeline->debuggee).event;
    const struct saved_state *state = seek_state_before_event(timeline, last_event);
    bool has_one = (present >= first_event && present <= last_event) ||
                   (state != NULL && state->at.event >= first_event);
    VECTOR_EACH(point, &timeline->waypoints.points) {
        has_one |= point->event >= first_event && point->event <= last_event;
    }
    return has_one;
}

bool timeline_has_reported(const struct timeline *timeline) {
    return timeline->has_reported;
}

void timeline_set_reported(struct timeline *timeline, bool has_reported) {
    timeline->has_reported = has_reported;
}

uint64_t timeline_after_last_instruction(const struct debuggee *debuggee) {
    uint64_t latest = 0;
    struct thread_view view;
    for (size_t index = 0; debuggee_thread(debuggee, index, &view); index++) {
        if (view.previous_instruction != TIME_NEVER) {
            latest = max_u64(latest, view.previous_instruction + 1);
        }
    }
    return latest;
}

static void aim_at_next_instruction(const struct timeline *timeline, struct run_request *request,
                                    uint32_t tid) {
    struct thread_view view;
    request->tid = tid;
    request->until_ticks = timeline_find_thread(timeline, tid, &view) ? view.ticks + 1 : TIME_NEVER;
    request->stops_at_handler = true;
}

static struct run_result run_forwards(struct timeline *timeline, struct run_request request) {
    request.checks_start = !timeline->has_reported;
    request.echoes = true;
    return travel_finish(timeline, travel_run(timeline, request, PACE_DENSE));
}

struct run_result timeline_continue(struct timeline *timeline, const struct traps *traps) {
    return run_forwards(timeline, traps_request(traps));
}

struct run_result timeline_step(struct timeline *timeline, const struct traps *traps, uint32_t tid) {
    struct run_request request = traps_request(traps);
    aim_at_next_instruction(timeline, &request, tid);
    return run_forwards(timeline, request);
}

struct run_result timeline_reverse_continue(struct timeline *timeline, const struct traps *traps,
                                            struct reverse_bounds bounds) {
    struct reverse_search search = reverse_search_begin(timeline, traps);
    search.floor = max_u64(search.floor, bounds.floor);
    search.signal_limit =
        bounds.has_run_since ? TIME_NEVER : timeline_after_last_instruction(timeline->debuggee);
    return travel_finish(timeline,
                         reverse_search_run(&search, search.floor, travel_result(timeline, STOPPED_AT_END)));
}

struct run_result timeline_reverse_step(struct timeline *timeline, const struct traps *traps, uint32_t tid) {
    struct traps relevant = *traps;
    struct reverse_search search = reverse_search_begin(timeline, &relevant);
    struct thread_view view;
    if (!timeline_find_thread(timeline, tid, &view) || view.previous_instruction == TIME_NEVER ||
        view.previous_instruction < search.floor) {
        return (struct run_result){.reason = STOPPED_AT_END, .tid = tid};
    }
    search.floor = view.previous_instruction;
    search.stepping_tid = tid;
    relevant.signals = 0;
    if (search.ceiling - search.floor == 1) {
        relevant.breakpoint_count = 0; /* no other thread has run */
    }
    struct run_result done = {.reason = STOPPED_AT_GOAL, .tid = tid};
    return travel_finish(timeline, reverse_search_run(&search, search.floor, done));
}

static uint64_t stack_pointer(const struct timeline *timeline, uint32_t tid) {
    struct thread_view view;
    return timeline_find_thread(timeline, tid, &view) ? view.registers.value[RSP] : 0;
}

struct run_result timeline_skip_back(struct timeline *timeline, const struct traps *traps, uint32_t tid,
                                     const struct traps *landings) {
    const uint64_t stack = stack_pointer(timeline, tid);
    struct run_request request = traps_request(landings);
    request.limit = travel_now(timeline);
    struct run_result result = timeline_reverse_continue(timeline, traps, (struct reverse_bounds){0});
    while (result.reason != STOPPED_BY_FAILURE && result.reason != STOPPED_BY_REQUEST) {
        result = travel_run(timeline, request, PACE_DENSE);
        if (travel_now(timeline) >= request.limit ||
            (result.reason == STOPPED_AT_BREAKPOINT && result.tid == tid &&
             stack_pointer(timeline, tid) == stack)) {
            result = (struct run_result){.reason = STOPPED_AT_GOAL, .tid = tid};
            break;
        }
    }
    return travel_finish(timeline, result);
}

/* The goal is found in silence, as the search overshoots it. */
struct run_result timeline_skip_forwards(struct timeline *timeline, const struct traps *traps, uint32_t tid,
                                         const struct traps *landings) {
    const uint64_t origin = travel_now(timeline);
    const struct run_result done = {.reason = STOPPED_AT_GOAL, .tid = tid};
    struct run_result result = travel_run(timeline, traps_request(traps), PACE_DENSE);
    for (bool has_landed = false;
         !has_landed && result.reason != STOPPED_BY_FAILURE && result.reason != STOPPED_BY_REQUEST;) {
        struct reverse_search search = reverse_search_begin(timeline, landings);
        search.floor = origin;
        result = reverse_search_run(&search, origin, done);
        has_landed = result.tid == tid;
    }
    if (result.reason == STOPPED_BY_FAILURE || result.reason == STOPPED_BY_REQUEST) {
        return travel_finish(timeline, result);
    }
    const uint64_t goal = travel_now(timeline);
    result = seek_time(timeline, origin);
    if (result.reason == STOPPED_AT_GOAL) {
        result = run_forwards(timeline, (struct run_request){.limit = goal});
    }
    return travel_finish(timeline, result.reason == STOPPED_AT_GOAL ? done : result);
}

struct run_result timeline_last_change(struct timeline *timeline, uint64_t address, uint64_t size) {
    const struct watchpoint watchpoint = {address, size, WATCH_CHANGE};
    const struct traps traps = {.watchpoints = &watchpoint, .watchpoint_count = 1};
    struct reverse_search search = reverse_search_begin(timeline, &traps);
    const uint64_t origin = search.ceiling;
    struct run_result result = reverse_search_run(&search, origin, travel_result(timeline, STOPPED_AT_END));
    return travel_now(timeline) == origin ? result : travel_finish(timeline, result);
}

struct run_result timeline_play(struct timeline *timeline, uint64_t event) {
    const uint64_t origin = travel_now(timeline);
    if (!seek_start(timeline, waypoints_before(&timeline->waypoints, origin),
                    seek_state_before_event(timeline, event), true, true)) {
        return travel_result(timeline, STOPPED_BY_FAILURE);
    }
    const struct moment start = debuggee_moment(timeline->debuggee);
    struct run_result result =
        run_forwards(timeline, (struct run_request){.limit = TIME_NEVER, .until_event = event});
    if (start.time > origin && result.reason == STOPPED_AT_GOAL && travel_now(timeline) == start.time) {
        /* The number is another process's, and the state may lie anywhere after our own last event. */
        return timeline_seek_event(timeline, start.event);
    }
    return result;
}

struct run_result timeline_seek(struct timeline *timeline, uint64_t time) {
    return travel_finish(timeline, seek_time(timeline, time));
}

struct run_result timeline_revisit(struct timeline *timeline, uint64_t time, struct run_result stop) {
    struct run_result arrival = seek_time(timeline, time);
    return travel_finish(timeline, arrival.reason == STOPPED_AT_GOAL ? stop : arrival);
}

static struct run_result run_to_event(struct timeline *timeline, uint64_t event) {
    const struct waypoint *start = timeline->waypoints.points.items;
    if (event <= start->event) {
        return seek_time(timeline, start->time);
    }
    VECTOR_EACH(point, &timeline->waypoints.points) {
        start = point->event < event ? point : start;
    }
    bool is_ahead = debuggee_moment(timeline->debuggee).event < event;
    if (!seek_start(timeline, start, seek_state_before_event(timeline, event), is_ahead, false)) {
        return travel_result(timeline, STOPPED_BY_FAILURE);
    }
    return travel_run_through(timeline, (struct run_request){.limit = TIME_NEVER, .until_event = event});
}

struct run_result timeline_seek_event(struct timeline *timeline, uint64_t event) {
    struct run_result result = run_to_event(timeline, event);
    uint64_t reached = debuggee_moment(timeline->debuggee).event;
    if (result.reason == STOPPED_AT_GOAL && reached < event) {
        /* The number is another process's, and the run may have begun anywhere after our own last event. */
        result = run_to_event(timeline, reached);
    }
    return travel_finish(timeline, result);
}

struct run_result timeline_seek_name(struct timeline *timeline, struct moment_name name) {
    struct run_result result = travel_result(timeline, STOPPED_AT_GOAL);
    if (debuggee_moment(timeline->debuggee).event != name.event) {
        result = timeline_seek_event(timeline, name.event);
    }
    struct moment now = debuggee_moment(timeline->debuggee);
    const bool has_event = now.event == name.event;
    if (has_event && result.reason != STOPPED_BY_FAILURE && result.reason != STOPPED_BY_REQUEST) {
        result = timeline_seek(timeline, now.event_time + name.steps);
        now = debuggee_moment(timeline->debuggee);
    }
    if (result.reason == STOPPED_BY_FAILURE || result.reason == STOPPED_BY_REQUEST) {
        return result;
    }
    if (now.event == name.event && now.time - now.event_time == name.steps) {
        return travel_result(timeline, STOPPED_AT_GOAL);
    }
    failure_note(
        "there is no moment %u:%lu.%lu in this trace, as that process %s; it may be from another recording",
        name.pid, name.event, name.steps,
        has_event ? "takes fewer steps after that event" : "has no such event");
    return travel_result(timeline, STOPPED_AT_END);
}

/* Ticks begin again at an exec, so a moment of any other program says nothing. */
static bool is_before_ticks(const struct landmark *mark, const struct run_request *goal,
                            const struct moment *now) {
    if (mark->image_start != now->image_start) {
        return false;
    }
    for (size_t index = 0; index < mark->thread_count; index++) {
        if (mark->threads[index].tid == goal->tid) {
            return mark->threads[index].ticks < goal->until_ticks;
        }
    }
    return mark->time < now->time; /* it has yet to start, as opposed to having ended */
}

/* The latest time that is known to come before the goal. */
static uint64_t time_before_ticks(const struct timeline *timeline, const struct run_request *goal) {
    const struct moment now = debuggee_moment(timeline->debuggee);
    struct thread_view view;
    bool is_ahead = timeline_find_thread(timeline, goal->tid, &view) && view.ticks < goal->until_ticks;
    uint64_t time = is_ahead ? now.time : now.image_start;
    VECTOR_EACH(point, &timeline->waypoints.points) {
        const struct landmark mark = {point->time, point->event, point->image_start, point->threads.items,
                                      point->threads.count};
        time = is_before_ticks(&mark, goal, &now) ? max_u64(time, mark.time) : time;
    }
    const struct saved_state *state;
    for (size_t index = 0; (state = debuggee_saved_state(timeline->debuggee, index)) != NULL; index++) {
        time = is_before_ticks(&state->at, goal, &now) ? max_u64(time, state->at.time) : time;
    }
    return time;
}

struct run_result timeline_seek_ticks(struct timeline *timeline, uint32_t tid, uint64_t ticks) {
    const struct run_request request = {.limit = TIME_NEVER, .tid = tid, .until_ticks = max_u64(ticks, 1)};
    struct run_result result = seek_time(timeline, time_before_ticks(timeline, &request));
    if (result.reason == STOPPED_AT_GOAL) {
        result = travel_run_through(timeline, request);
    }
    struct thread_view view;
    if (ticks == 0 && result.reason == STOPPED_AT_GOAL && timeline_find_thread(timeline, tid, &view)) {
        result = seek_time(timeline, view.previous_instruction);
    }
    return travel_finish(timeline, result);
}

void timeline_forget_interrupt(struct timeline *timeline) {
    timeline->is_interrupted = false;
}

bool timeline_pin(struct timeline *timeline) {
    if (!travel_save(timeline)) {
        return false;
    }
    waypoints_before(&timeline->waypoints, travel_now(timeline))->pins++;
    return true;
}

void timeline_unpin(struct timeline *timeline, uint64_t time) {
    struct waypoint *point = waypoints_before(&timeline->waypoints, time);
    if (point->time == time && point->pins > 0) {
        point->pins--;
    }
}

bool timeline_divert(struct timeline *timeline) {
    if (!travel_save(timeline)) {
        return false;
    }
    timeline->diverted_at = travel_now(timeline);
    debuggee_divert(timeline->debuggee);
    return true;
}

struct run_result timeline_run_diverted(struct timeline *timeline, const struct traps *traps, uint32_t tid,
                                        bool is_step) {
    struct run_request request = traps_request(traps);
    request.tid = tid;
    request.until_ticks = TIME_NEVER;
    if (is_step) {
        aim_at_next_instruction(timeline, &request, tid);
    }
    request.signals = UINT64_MAX;
    request.checks_start = request.echoes = true;
    request.should_stop = travel_poll;
    request.context = timeline;
    timeline->pause_at = UINT64_MAX;
    struct run_result result = {.reason = STOPPED_BY_REQUEST, .tid = tid};
    if (!travel_take_interrupt(timeline)) {
        result = debuggee_run(timeline->debuggee, &request);
        timeline->is_interrupted &= result.reason != STOPPED_BY_REQUEST;
    }
    return result;
}

bool timeline_rejoin(struct timeline *timeline) {
    return travel_restore(timeline, waypoints_before(&timeline->waypoints, timeline->diverted_at));
}

struct timeline_usage timeline_usage(struct timeline *timeline) {
    struct waypoints *waypoints = &timeline->waypoints;
    return (struct timeline_usage){waypoints->points.count, waypoints_measure(waypoints), waypoints->budget};
}
