#include "host/replay/autopilot.h"

#include "host/replay/advance.h"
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
        struct stride stride = STRIDE_UNLIMITED;
        enum advance_result result = advance(&turn, &stride);
        if (result == ADVANCE_FAILED || (result == ADVANCE_ARRIVED && !effects_apply(&turn))) {
            return false;
        }
    }
    return true;
}

bool autopilot_run(struct trace *trace, struct echo_options echo) {
    struct replay replay;
    bool is_exact = replay_open(&replay, trace);
    replay.sink = echo.is_quiet ? NULL : replay_echo;
    replay.sink_context = &echo;
    is_exact = is_exact && autopilot_drive(&replay, NULL) && trace_check_complete(trace);
    replay_close(&replay);
    if (is_exact) {
        ending_report_if_killed(trace);
    }
    return is_exact;
}
