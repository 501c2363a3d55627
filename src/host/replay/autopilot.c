#include "host/replay/autopilot.h"

#include "host/base/progress.h"
#include "host/replay/apply/drive.h"
#include "host/replay/debuggee_run.h"
#include "host/replay/debuggee_setup.h"
#include "host/replay/workers.h"
#include "host/trace/ending.h"

/* No state can be saved while a thread runs, so a long turn is cut into pieces. */
#define PAUSE_INTERVAL (250 * MILLISECOND)

struct leader {
    struct debuggee debuggee;
    uint64_t pause_at;
};

static bool should_pause(void *context, uint64_t event) {
    (void)event;
    struct leader *leader = context;
    const struct replay *replay = &leader->debuggee.state.replay;
    if (replay->shows_progress) {
        progress_show_share("Replaying", leader->debuggee.latest_turn, replay->common.trace->last_event);
    }
    return sys_clock(CLOCK_MONOTONIC) >= leader->pause_at;
}

/* The first process runs as it would for a debugger, so that the states that are saved suit one. */
static bool drive_first_process(struct leader *leader) {
    const struct run_request request = {
        .limit = TIME_NEVER, .echoes = true, .should_stop = should_pause, .context = leader};
    enum stop_reason reason;
    do {
        leader->pause_at = sys_clock(CLOCK_MONOTONIC) + PAUSE_INTERVAL;
        reason = debuggee_run(&leader->debuggee, &request).reason;
    } while (reason != STOPPED_AT_END && reason != STOPPED_BY_FAILURE);
    leader->debuggee.state.replay.kept = NULL;
    leader->debuggee.state.replay.common.engine.channel->run.should_stop = false;
    return reason == STOPPED_AT_END;
}

static bool open_share(struct replay *replay, struct trace *trace, struct workers *workers) {
    if (!replay_open(replay, trace)) {
        return false;
    }
    replay->claims = workers != NULL ? workers_claim : NULL;
    replay->claim_context = workers;
    replay->common.engine.channel->are_cores_busy = workers != NULL;
    return true;
}

static bool replay_as_leader(struct trace *trace, struct workers *workers, struct debuggee_options *options) {
    struct leader leader = {0};
    struct replay *replay = &leader.debuggee.state.replay;
    bool is_exact = open_share(replay, trace, workers);
    replay->shows_progress = options->echo.is_quiet;
    replay->sink = options->echo.is_quiet ? NULL : echo_output;
    replay->sink_context = &options->echo;
    if (is_exact && options->process != NULL && debuggee_setup(&leader.debuggee, options)) {
        is_exact = drive_first_process(&leader);
    }
    is_exact = is_exact && drive_replay(replay, NULL);
    saver_close(&leader.debuggee.saver);
    replay_close(replay);
    return is_exact;
}

/* The first process is left to the leader. */
static bool replay_as_worker(struct trace *trace, struct workers *workers, void *first_process) {
    const struct trace_process *first = first_process;
    struct replay replay;
    bool is_exact = open_share(&replay, trace, workers);
    replay.is_wanted = heap_allocate(trace->streams.count);
    for (size_t index = 0; index < trace->streams.count; index++) {
        const struct image_record *image = trace->streams.items[index].image;
        replay.is_wanted[index] = first == NULL || image == NULL || image->pid != first->pid;
    }
    is_exact = is_exact && drive_replay(&replay, NULL);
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
    struct workers *workers = workers_start(trace, replay_as_worker, first);
    bool is_exact = replay_as_leader(trace, workers, &options);
    is_exact =
        (workers == NULL ? is_exact : workers_finish(workers, is_exact)) && trace_check_complete(trace);
    progress_finish();
    if (is_exact) {
        ending_report_if_killed(trace);
    }
    return is_exact;
}

bool autopilot_run(struct trace *trace, struct echo_options echo) {
    return autopilot_run_and_save(trace, echo, (struct saving_options){0});
}
