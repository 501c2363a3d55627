#include "host/session/session.h"

#include <unistd.h>

#include "host/session/bookmarks.h"
#include "host/session/opening.h"
#include "host/session/state.h"

enum session_outcome session_create(struct trace *trace, const struct session_options *options,
                                    struct session **created) {
    struct session *session = heap_allocate(sizeof *session);
    *session = (struct session){.trace = trace, .options = *options};
    const enum session_outcome outcome = session_open(session);
    if (outcome == SESSION_CREATED) {
        *created = session;
    } else {
        free(session);
    }
    return outcome;
}

void session_destroy(struct session *session) {
    session_remove_bookmarks(session);
    session_close(session);
    free(session->diversion.origins.items);
    free(session);
}

static bool has_arrived(const struct session *session) {
    const struct start *start = &session->options.start;
    return start->event == 0 &&
           (start->image == NULL || start->image->stream == debuggee_image(session->debuggee)->stream);
}

struct run_result session_run_to_start(struct session *session) {
    const struct start *start = &session->options.start;
    if (session->first_snapshot != NULL) {
        debuggee_tell_of_skipping(session->debuggee, "snapshot");
    }
    while (!has_arrived(session)) {
        struct run_result result = timeline_play(session->timeline, start->event);
        if (start->at.pid != 0 && (result.reason == STOPPED_AT_GOAL || result.reason == STOPPED_AT_END)) {
            return timeline_seek_name(session->timeline, start->at);
        }
        if (result.reason != STOPPED_AFTER_EXEC) {
            return result;
        }
    }
    return (struct run_result){.reason = STOPPED_AT_GOAL, .tid = debuggee_moment(session->debuggee).tid};
}
