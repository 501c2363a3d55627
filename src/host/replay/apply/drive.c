#include "host/replay/apply/drive.h"

#include "host/base/progress.h"
#include "host/replay/apply/advance.h"
#include "host/replay/apply/effects.h"

bool drive_replay(struct replay *replay, const bool *is_done) {
    struct turn turn;
    while (is_done == NULL || !*is_done) {
        if (!replay_next_turn(replay, &turn)) {
            return false;
        }
        if (turn.event == NULL) {
            break;
        }
        if (replay->shows_progress) {
            progress_show_share("Replaying", turn.event->number, replay->common.trace->last_event);
        }
        struct advance advance = ADVANCE_UNLIMITED;
        enum advance_result result = advance_thread(&turn, &advance);
        if (result == ADVANCE_FAILED || (result == ADVANCE_ARRIVED && !effects_apply(&turn))) {
            return false;
        }
    }
    return true;
}
