#include "host/replay/debuggee_run.h"

#include "host/replay/apply/effects.h"
#include "host/replay/debuggee_setup.h"
#include "host/replay/diversion.h"
#include "host/replay/observe/observer.h"

#define TURNS_BETWEEN_POLLS 64

struct run {
    struct debuggee *debuggee;
    const struct run_request *request;
    struct observer observer;
    uint64_t start_time;
    uint64_t turns;
    struct run_result result;
    bool is_over;
};

/* The first reason stands, unless a failure follows it. */
static void stop(struct run *run, enum stop_reason reason, uint32_t tid) {
    if (!run->is_over || reason == STOPPED_BY_FAILURE) {
        run->is_over = true;
        run->result.reason = reason;
        run->result.tid = tid;
    }
}

static struct moment *now(const struct run *run) {
    return &run->debuggee->state.moment;
}

static bool is_own(const struct debuggee *debuggee, const struct turn *turn) {
    const struct trace_stream *stream = turn->replica->reader.stream;
    /* A snapshot is one step, and may begin with a child of vfork. */
    const bool restates =
        event_restates(turn->event) && debuggee->state.replay.common.trace->first_segment != 0;
    return (restates && stream->image != NULL ? stream->image->pid : turn->event->pid) ==
               debuggee->state.moment.pid &&
           stream->id >= debuggee->state.first_stream;
}

/* Whether something found at this moment is to be reported. */
static bool counts(const struct run *run) {
    return run->request->checks_start || now(run)->time != run->start_time;
}

static bool poll_request(void *context) {
    const struct run *run = context;
    return run->request->should_stop != NULL &&
           run->request->should_stop(run->request->context, now(run)->event);
}

/* A series of short turns never waits long enough for the engine to poll. */
static void count_turn(struct run *run) {
    if (++run->turns % TURNS_BETWEEN_POLLS == 0 && poll_request(run)) {
        run->observer.channel->run.should_stop = true;
    }
}

static uint64_t ticks_left(const struct run *run) {
    const struct task *task = replica_find_task(run->debuggee->state.replay.kept, run->request->tid);
    return task == NULL ? TIME_NEVER
                        : run->request->until_ticks - min_u64(run->request->until_ticks, task->ticks);
}

static void check_watches(struct run *run, uint32_t tid) {
    if (!run->is_over && watchpoints_are_hit(&run->observer.watchpoints, run->debuggee->state.replay.kept,
                                             &run->result.watch_address, &run->result.watch_kind)) {
        stop(run, STOPPED_BY_WATCHPOINT, tid);
    }
}

static void take_others_turn(struct run *run, const struct turn *turn) {
    struct advance advance = ADVANCE_UNLIMITED;
    observer_prepare(&run->observer, false, &advance);
    if (run->request->watchpoint_count > 0 && turn->replica->may_share_memory) {
        advance.horizon = 0; /* so that a write is known to come before this very event */
    }
    enum advance_result result = advance_thread(turn, &advance);
    if (result == ADVANCE_FAILED || (result == ADVANCE_ARRIVED && !effects_apply(turn))) {
        stop(run, STOPPED_BY_FAILURE, now(run)->tid);
    }
    if (run->debuggee->state.replay.shows_progress) {
        count_turn(run);
    }
}

/* Another process may have the same shared memory elsewhere. */
static uint64_t address_in(const struct replica *other, const struct replica *own, uint64_t address) {
    const struct mapping *ours = address_map_find(&own->map, address);
    if (other == own || ours == NULL || !mapping_kind_has_object(ours->kind)) {
        return address;
    }
    const uint64_t offset = ours->offset + (address - ours->start);
    FOR_EACH_MAPPING(theirs, &other->map, 0, UINT64_MAX) {
        if (theirs->kind == MAPPING_OBJECT && theirs->id == ours->id &&
            offset - theirs->offset < theirs->end - theirs->start) {
            return theirs->start + (offset - theirs->offset);
        }
    }
    return address;
}

static void check_others_writes(struct run *run, const struct replica *other, struct foreign_writer writer) {
    const bool was_over = run->is_over;
    check_watches(run, now(run)->tid);
    if (run->is_over && !was_over) {
        writer.address = address_in(other, run->debuggee->state.replay.kept, run->result.watch_address);
        run->result.writer = writer;
    }
}

static void stop_if_caught(struct run *run, struct caught caught, uint32_t tid) {
    if (!run->is_over && caught.kind != CAUGHT_NOTHING) {
        run->result.caught = caught;
        stop(run, caught.kind == CAUGHT_ENTRY ? STOPPED_AT_BREAKPOINT : STOPPED_BY_WATCHPOINT, tid);
    }
}

/* The thread stands at its event. */
static void check_before_event(struct run *run, const struct turn *turn) {
    const struct event_record *event = turn->event;
    struct task *task = replica_find_task(turn->replica, event->tid);
    const struct signal_record *signal = event_find(event, RECORD_SIGNAL);
    if (signal != NULL && task != NULL) {
        memcpy(&task->signal, signal->info, sizeof task->signal);
        unsigned bit = (unsigned)task->signal.si_signo - 1;
        if (bit < 64 && (run->request->signals >> bit & 1) &&
            (counts(run) || run->debuggee->breakpoint_time == now(run)->time)) {
            run->result.signal = task->signal;
            stop(run, STOPPED_BEFORE_SIGNAL, event->tid);
        }
    }
    bool exits =
        event_find(event, RECORD_THREAD_EXIT) != NULL || event_find(event, RECORD_PROCESS_EXIT) != NULL;
    bool executes = event->stop == STOP_SYSCALL || event->stop == STOP_INSTRUCTION ||
                    (exits && event->stop == STOP_SYSCALL_ENTRY && signal == NULL);
    if (executes && counts(run) && breakpoints_are_hit(&run->observer.breakpoints, turn->replica, task)) {
        stop(run, STOPPED_AT_BREAKPOINT, event->tid);
    }
    if (counts(run) || run->debuggee->breakpoint_time == now(run)->time) {
        stop_if_caught(run, catches_before(run->request->catches, task, event), event->tid);
    }
    if (event_find(event, RECORD_PROCESS_EXIT) != NULL) {
        stop(run, STOPPED_AT_END, event->tid);
    }
}

/* A view's snapshot stands for the last event before it, which is all that the whole trace has there. */
static void recall_past(struct moment *moment, const struct replica *replica) {
    VECTOR_EACH(task, &replica->tasks) {
        if ((*task)->pid == moment->pid && (*task)->past.last_event != 0) {
            moment->event = (*task)->past.last_event;
            moment->elapsed = (*task)->past.last_time;
        }
    }
    moment->snapshot = (struct snapshot_mark){replica->reader.stream->snapshot.segment, moment->time};
}

static void pass_event(struct run *run, const struct turn *turn) {
    struct moment *moment = now(run);
    const struct event_record event = *turn->event;
    bool begins_image = turn->replica->reader.offset == 0 && turn->replica->reader.stream->image != NULL;
    bool enters_handler = event_find(turn->event, RECORD_SIGNAL) != NULL;
    const struct caught caught = catches_after(run->request->catches, turn->replica, &event);
    if (!effects_apply(turn)) {
        stop(run, STOPPED_BY_FAILURE, event.tid);
        return;
    }
    struct task *task = replica_find_task(turn->replica, event.tid);
    if (task != NULL && (event.stop == STOP_SYSCALL || event.stop == STOP_INSTRUCTION)) {
        task->previous_instruction = moment->time;
    }
    moment->time++;
    moment->event = event.number;
    moment->event_time = moment->time;
    moment->elapsed = event.time;
    run->debuggee->state.replay.kept = turn->replica;
    if (event_restates(&event) && turn->replica->common->trace->first_segment != 0) {
        recall_past(moment, turn->replica);
    }
    if (begins_image) {
        moment->image_start = moment->time;
        stop(run, STOPPED_AFTER_EXEC, event.tid);
    }
    check_watches(run, event.tid);
    stop_if_caught(run, caught, event.tid);
    if (event.tid == run->request->tid &&
        ((enters_handler && run->request->stops_at_handler) || task == NULL)) {
        stop(run, STOPPED_AT_GOAL, event.tid);
    }
}

static void take_own_turn(struct run *run, const struct turn *turn) {
    const struct run_request *request = run->request;
    struct moment *moment = now(run);
    uint32_t tid = turn->event->tid;
    struct advance advance = {.step_limit = request->limit - moment->time,
                              .horizon = request->until_event != 0 ? request->until_event + 1 : UINT64_MAX};
    advance.step_limit = min_u64(advance.step_limit, saver_steps_left(&run->debuggee->saver));
    advance.step_limit =
        tid == request->tid ? min_u64(advance.step_limit, ticks_left(run)) : advance.step_limit;
    advance.horizon = request->catches != NULL && request->catches->has_syscalls ? 0 : advance.horizon;
    observer_prepare(&run->observer, true, &advance);
    run->observer.channel->run.first_breakpoint_step = !counts(run);
    enum advance_result result = advance_thread(turn, &advance);
    if (advance.steps > 0) {
        moment->time += advance.steps;
        replica_find_task(turn->replica, tid)->previous_instruction = moment->time - 1;
    }
    if (advance.passed_event != 0) {
        moment->event = advance.passed_event;
        moment->event_time = moment->time - advance.steps + advance.passed_steps;
        moment->elapsed = advance.passed_time;
    }
    if (result == ADVANCE_FAILED) {
        stop(run, STOPPED_BY_FAILURE, tid);
    } else if (result == ADVANCE_AT_BREAKPOINT) {
        stop(run, STOPPED_AT_BREAKPOINT, tid);
    } else if (result == ADVANCE_PAST_WATCH) {
        check_watches(run, tid);
    } else if (result == ADVANCE_ARRIVED && advance.steps < advance.step_limit) {
        check_before_event(run, turn);
        if (!run->is_over) {
            pass_event(run, turn);
        }
    }
}

static bool has_reached_goal(const struct run *run) {
    return now(run)->time >= run->request->limit || (run->request->tid != 0 && ticks_left(run) == 0);
}

/* A child of vfork leaves its parent's address space by exec. The replay does not see to that in the one that
 * it keeps, where the child may be the debuggee. */
static void drop_departed(const struct debuggee *debuggee, size_t first_stream) {
    const struct replay *replay = &debuggee->state.replay;
    for (size_t index = first_stream; replay->kept != NULL && index < replay->streams_passed; index++) {
        const struct trace_stream *stream = &replay->common.trace->streams.items[index];
        if (stream->image != NULL && stream->image->pid != debuggee->state.moment.pid &&
            replay_wants(replay, stream)) {
            replica_remove_tasks(replay->kept, stream->image->pid, 0);
        }
    }
}

static bool next_turn(struct run *run, struct turn *turn) {
    struct debuggee *debuggee = run->debuggee;
    size_t streams_passed = debuggee->state.replay.streams_passed;
    if (!replay_next_turn(&debuggee->state.replay, turn)) {
        return false;
    }
    drop_departed(debuggee, streams_passed);
    debuggee->latest_turn = turn->event != NULL ? turn->event->number : debuggee->latest_turn;
    return true;
}

/* Other processes run as far as they can before a moment, so that it is the same however it is reached. What
 * they write to shared memory therefore comes with the step before. */
static bool find_own_turn(struct run *run, struct turn *turn) {
    for (;;) {
        if (!next_turn(run, turn)) {
            stop(run, STOPPED_BY_FAILURE, now(run)->tid);
            return false;
        }
        if (turn->event == NULL) {
            return false;
        }
        if (is_own(run->debuggee, turn)) {
            now(run)->tid = turn->event->tid;
            return true;
        }
        if (run->observer.channel->run.should_stop) {
            stop(run, STOPPED_BY_REQUEST, now(run)->tid);
            return false;
        }
        bool may_write = turn->replica->may_share_memory || turn->replica == run->debuggee->state.replay.kept;
        const struct foreign_writer writer = {turn->event->pid, turn->event->tid, turn->event->number, 0};
        take_others_turn(run, turn);
        if (run->is_over && run->result.reason == STOPPED_BY_FAILURE) {
            return false;
        }
        if (may_write && run->debuggee->state.replay.kept != NULL) {
            check_others_writes(run, turn->replica, writer);
        }
    }
}

/* The reader skips a snapshot as it looks for the event after the one that the snapshot follows. */
static void mark_snapshot(const struct run *run) {
    const struct replica *own = run->debuggee->state.replay.kept;
    struct moment *moment = now(run);
    if (own != NULL && own->reader.skipped_snapshot > moment->snapshot.segment) {
        moment->earlier_snapshot = moment->snapshot;
        moment->snapshot = (struct snapshot_mark){own->reader.skipped_snapshot, moment->event_time};
    }
}

static void run_along_trace(struct run *run) {
    const struct run_request *request = run->request;
    struct run_state *state = &run->observer.channel->run;
    struct turn turn;
    for (;;) {
        bool has_turn = find_own_turn(run, &turn);
        mark_snapshot(run);
        if (has_turn && !run->is_over) {
            saver_offer(&run->debuggee->saver, false);
        }
        if (has_reached_goal(run) ||
            (has_turn && request->until_event != 0 && turn.event->number > request->until_event)) {
            stop(run, STOPPED_AT_GOAL, request->tid != 0 ? request->tid : now(run)->tid);
        } else if (!has_turn) {
            stop(run, STOPPED_AT_END, now(run)->tid);
        } else if (state->should_stop) {
            stop(run, STOPPED_BY_REQUEST, now(run)->tid);
        }
        if (run->is_over) {
            return;
        }
        take_own_turn(run, &turn);
        count_turn(run);
    }
}

struct run_result debuggee_run(struct debuggee *debuggee, const struct run_request *request) {
    struct replay *replay = &debuggee->state.replay;
    struct run run = {
        .debuggee = debuggee,
        .request = request,
        .start_time = debuggee->state.moment.time,
        .observer = {.breakpoints = {.items = request->breakpoints, .count = request->breakpoint_count},
                     .watchpoints = {.items = request->watchpoints, .count = request->watchpoint_count}}};
    replay->sink = request->echoes && !debuggee->echo.is_quiet ? echo_output : NULL;
    replay->common.engine.poll = poll_request;
    replay->common.engine.poll_context = &run;
    replay->common.engine.channel->run.should_stop = false;
    if (!observer_open(&run.observer, replay)) {
        stop(&run, STOPPED_BY_FAILURE, now(&run)->tid);
    } else if (debuggee->is_diverted) {
        run.result = diversion_run(debuggee, request, &run.observer);
    } else {
        saver_resume(&debuggee->saver);
        run_along_trace(&run);
        if (run.result.reason == STOPPED_AT_END) {
            saver_offer(&debuggee->saver, true);
        }
        saver_pause(&debuggee->saver);
    }
    observer_close(&run.observer);
    replay->common.engine.poll = NULL;
    debuggee->breakpoint_time =
        run.result.reason == STOPPED_AT_BREAKPOINT && run.result.caught.kind == CAUGHT_NOTHING
            ? now(&run)->time
            : TIME_NEVER;
    return run.result;
}
