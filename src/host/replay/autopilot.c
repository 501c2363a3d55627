#include "host/replay/autopilot.h"

#include "host/base/progress.h"
#include "host/replay/advance.h"
#include "host/replay/crew.h"
#include "host/replay/effects.h"
#include "host/store/ending.h"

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

/* `echo` is NULL in a helper. */
static bool replay_share(struct trace *trace, struct crew *crew, void *echo) {
    struct replay replay;
    bool is_exact = replay_open(&replay, trace);
    replay.crew = crew;
    replay.shows_progress = echo != NULL && ((const struct echo_options *)echo)->is_quiet;
    replay.sink = echo == NULL || replay.shows_progress ? NULL : replay_echo;
    replay.sink_context = echo;
    if (is_exact) {
        replay.engine.channel->are_cores_busy = crew != NULL;
        is_exact = autopilot_drive(&replay, NULL);
    }
    replay_close(&replay);
    return is_exact;
}

bool autopilot_run(struct trace *trace, struct echo_options echo) {
    struct crew *crew = crew_start(trace, replay_share, NULL);
    bool is_exact = replay_share(trace, crew, &echo);
    is_exact = (crew == NULL ? is_exact : crew_finish(crew, is_exact)) && trace_check_complete(trace);
    progress_finish();
    if (is_exact) {
        ending_report_if_killed(trace);
    }
    return is_exact;
}
