#include "host/session/session.h"

#include <unistd.h>

#include "host/session/bookmarks.h"
#include "host/session/state.h"

#define LARGEST_DEFAULT_BUDGET (4 * GIB)

static uint64_t default_budget(void) {
    return min_u64((uint64_t)sysconf(_SC_PHYS_PAGES) * PAGE_BYTES / 4, LARGEST_DEFAULT_BUDGET);
}

enum session_outcome session_create(struct trace *trace, const struct session_options *options,
                                    struct session **created) {
    struct debuggee *debuggee = debuggee_open(trace, &options->start.debuggee);
    if (debuggee == NULL) {
        return SESSION_BAD_TRACE;
    }
    const uint64_t budget = options->memory_budget != 0 ? options->memory_budget : default_budget();
    struct timeline *timeline =
        timeline_open(debuggee, &(struct timeline_options){.memory_budget = budget,
                                                           .should_stop = options->should_stop,
                                                           .context = options->context});
    if (timeline == NULL) {
        debuggee_close(debuggee);
        return SESSION_NO_RESOURCES;
    }
    *created = heap_allocate(sizeof **created);
    **created =
        (struct session){.trace = trace, .debuggee = debuggee, .timeline = timeline, .start = options->start};
    return SESSION_CREATED;
}

void session_destroy(struct session *session) {
    session_remove_bookmarks(session);
    timeline_close(session->timeline);
    debuggee_close(session->debuggee);
    free(session->diversion.origins.items);
    free(session);
}

static bool has_arrived(const struct session *session) {
    const struct start *start = &session->start;
    return start->event == 0 &&
           (start->image == NULL || start->image->stream == debuggee_image(session->debuggee)->stream);
}

struct run_result session_run_to_start(struct session *session) {
    while (!has_arrived(session)) {
        struct run_result result = timeline_play(session->timeline, session->start.event);
        if (result.reason != STOPPED_AFTER_EXEC) {
            return result;
        }
    }
    return (struct run_result){.reason = STOPPED_AT_GOAL, .tid = debuggee_moment(session->debuggee).tid};
}
