#include "host/replay/autopilot.h"

#include "host/base/progress.h"
#include "host/replay/crew.h"
#include "host/replay/debuggee_state.h"
#include "host/replay/effects.h"
#include "host/trace/ending.h"

/* No state can be saved while a thread runs, so a long turn is cut into pieces. */
#define PAUSE_INTERVAL (250 * MILLISECOND)

struct lead {
    struct debuggee debuggee;
    uint64_t pause_at;
};

bool autopilot_drive(struct replay *replay, const bool *is_done) {
    struct turn turn;
    while (is_done == NULL || !*is_done) {
        if (!replay_next_turn(replay, &turn)) {
            return false;
        }
        if (turn.event == NULL) {
            break;
        }
        if (replay->shows_progress) {
            progress_show_share("Replaying", turn.event->number, replay->trace->last_event);
        }
        struct stride stride = STRIDE_UNLIMITED;
        enum advance_result result = advance(&turn, &stride);
        if (result == ADVANCE_FAILED || (result == ADVANCE_ARRIVED && !effects_apply(&turn))) {
            return false;
        }
    }
    return true;
}

static bool should_pause(void *context, uint64_t event) {
    (void)event;
    struct lead *lead = context;
    const struct replay *replay = &lead->debuggee.replay;
    if (replay->shows_progress) {
        progress_show_share("Replaying", lead->debuggee.latest_turn, replay->trace->last_event);
    }
    return sys_clock(CLOCK_MONOTONIC) >= lead->pause_at;
}

/* The first process runs as it would for a debugger, so that the states that are saved suit one. */
static bool drive_first_process(struct lead *lead) {
    const struct run_request request = {
        .limit = TIME_NEVER, .echoes = true, .should_stop = should_pause, .context = lead};
    enum stop_reason reason;
    do {
        lead->pause_at = sys_clock(CLOCK_MONOTONIC) + PAUSE_INTERVAL;
        reason = debuggee_run(&lead->debuggee, &request).reason;
    } while (reason != STOPPED_AT_END && reason != STOPPED_BY_FAILURE);
    lead->debuggee.replay.kept = NULL;
    lead->debuggee.replay.engine.channel->run.should_stop = false;
    return reason == STOPPED_AT_END;
}

static bool open_share(struct replay *replay, struct trace *trace, struct crew *crew) {
    if (!replay_open(replay, trace)) {
        return false;
    }
    replay->crew = crew;
    replay->engine.channel->are_cores_busy = crew != NULL;
    return true;
}

static bool lead_replay(struct trace *trace, struct crew *crew, struct debuggee_options *options) {
    struct lead lead = {0};
    struct replay *replay = &lead.debuggee.replay;
    bool is_exact = open_share(replay, trace, crew);
    replay->shows_progress = options->echo.is_quiet;
    replay->sink = options->echo.is_quiet ? NULL : replay_echo;
    replay->sink_context = &options->echo;
    if (is_exact && options->process != NULL && debuggee_aim(&lead.debuggee, options)) {
        is_exact = drive_first_process(&lead);
    }
    is_exact = is_exact && autopilot_drive(replay, NULL);
    saver_close(&lead.debuggee.saver);
    replay_close(replay);
    return is_exact;
}

/* The first process is left to the leader. */
static bool help_replay(struct trace *trace, struct crew *crew, void *first_process) {
    const struct trace_process *first = first_process;
    struct replay replay;
    bool is_exact = open_share(&replay, trace, crew);
    replay.is_wanted = heap_allocate(trace->streams.count);
    for (size_t index = 0; index < trace->streams.count; index++) {
        const struct image_record *image = trace->streams.items[index].image;
        replay.is_wanted[index] = first == NULL || image == NULL || image->pid != first->pid;
    }
    is_exact = is_exact && autopilot_drive(&replay, NULL);
    replay_close(&replay);
    return is_exact;
}

bool autopilot_run_and_save(struct trace *trace, struct echo_options echo, struct saving_options saving) {
    struct trace_process *first = trace->processes.items;
    if (saving.disk_limit == 0 || trace->processes.count == 0 || first->first_image == NULL) {
        first = NULL;
    }
    struct debuggee_options options = {
        .process = first, .replays_others = true, .echo = echo, .saving = saving};
    struct crew *crew = crew_start(trace, help_replay, first);
    bool is_exact = lead_replay(trace, crew, &options);
    is_exact = (crew == NULL ? is_exact : crew_finish(crew, is_exact)) && trace_check_complete(trace);
    progress_finish();
    if (is_exact) {
        ending_report_if_killed(trace);
    }
    return is_exact;
}

bool autopilot_run(struct trace *trace, struct echo_options echo) {
    return autopilot_run_and_save(trace, echo, (struct saving_options){0});
}
