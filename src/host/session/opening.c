#include "host/session/opening.h"

#include "host/base/report.h"
#include "host/session/bookmark.h"
#include "host/trace/trace.h"
#include "host/trace/views.h"

#include <stdlib.h>
#include <sysexits.h>
#include <unistd.h>

#define LARGEST_DEFAULT_BUDGET (4 * GIB)

uint64_t session_budget(const struct session *session) {
    return session->options.memory_budget != 0
               ? session->options.memory_budget
               : min_u64((uint64_t)sysconf(_SC_PHYS_PAGES) * PAGE_BYTES / 4, LARGEST_DEFAULT_BUDGET);
}

bool session_should_stop(void *session, uint64_t event) {
    const struct session *own = session;
    return !own->is_deaf && own->options.should_stop != NULL &&
           own->options.should_stop(own->options.context, event);
}

static void close_view(struct session *session) {
    if (session->view != NULL) {
        trace_close(session->view);
    }
    session->view = NULL;
    session->first_snapshot = NULL;
}

/* A snapshot that is damaged costs only time. */
static struct debuggee *open_debuggee(struct session *session, uint64_t event,
                                      const struct debuggee_options *options) {
    for (struct own_snapshot *snapshot; (snapshot = snapshots_before(&session->snapshots, event)) != NULL;) {
        session->view = trace_open_view(session->trace, snapshot->segment, TRACE_TO_ITS_END);
        struct debuggee *debuggee =
            session->view == NULL ? NULL : snapshots_open_debuggee(session->view, snapshot, *options);
        if (debuggee != NULL) {
            session->first_snapshot = snapshot;
            return debuggee;
        }
        snapshot->can_begin = false;
        close_view(session);
    }
    return debuggee_open(session->trace, options);
}

static enum session_outcome open_timeline(struct session *session, uint64_t event, bool starts_quietly) {
    struct debuggee_options options = session->options.start.debuggee;
    options.starts_quietly = starts_quietly;
    session->debuggee = open_debuggee(session, event, &options);
    if (session->debuggee == NULL) {
        return SESSION_BAD_TRACE;
    }
    session->first_event = debuggee_moment(session->debuggee).event;
    session->timeline =
        timeline_open(session->debuggee, &(struct timeline_options){.memory_budget = session_budget(session),
                                                                    .should_stop = session_should_stop,
                                                                    .context = session});
    if (session->timeline == NULL) {
        debuggee_close(session->debuggee);
        close_view(session);
        return SESSION_NO_RESOURCES;
    }
    return SESSION_CREATED;
}

static void close_timeline(struct session *session) {
    VECTOR_EACH(bookmark, &session->bookmarks) {
        bookmark->time = TIME_NEVER;
    }
    timeline_close(session->timeline);
    debuggee_close(session->debuggee);
    close_view(session);
}

static void forget_snapshots(struct session *session) {
    free(session->snapshots.items);
    session->snapshots = (struct own_snapshots){0};
    session->counts_ticks = false;
}

enum session_outcome session_open(struct session *session) {
    const struct start *start = &session->options.start;
    if (!start->avoids_snapshots) {
        session->snapshots = snapshots_list(session->trace, &start->debuggee);
    }
    const enum session_outcome outcome = open_timeline(session, start->event, start->debuggee.starts_quietly);
    if (outcome != SESSION_CREATED) {
        forget_snapshots(session);
    }
    return outcome;
}

void session_close(struct session *session) {
    close_timeline(session);
    forget_snapshots(session);
}

bool session_open_before(struct session *session, uint64_t event) {
    const uint64_t old = session->first_snapshot == NULL ? 0 : session->first_snapshot->event;
    close_timeline(session);
    if (open_timeline(session, event, true) == SESSION_CREATED) {
        return true;
    }
    char *cause = heap_format("%s", failure_text());
    if (open_timeline(session, old, true) != SESSION_CREATED) {
        exit(failure_report(EX_OSERR));
    }
    failure_note("%s", cause);
    free(cause);
    return false;
}

bool session_holds(const struct session *session, struct moment_name name) {
    const struct trace_process *own = session->options.start.debuggee.process;
    VECTOR_EACH(process, &session->trace->processes) {
        if (process > own && process->pid == name.pid && process->born_after < name.event) {
            return false;
        }
    }
    return name.pid == own->pid &&
           (name.event >= session->first_event || snapshots_before(&session->snapshots, name.event) != NULL);
}

bool session_open_again(struct session *session, struct moment_name name) {
    const struct start old = session->options.start;
    const struct start_request request = {.at = name,
                                          .echo = old.debuggee.echo,
                                          .saving = old.debuggee.saving,
                                          .avoids_snapshots = old.avoids_snapshots};
    struct start start;
    if (start_find(session->trace, &request, &start) != START_FOUND) {
        return false;
    }
    session_close(session);
    session->options.start = start;
    session->options.start.debuggee.starts_quietly = true;
    if (session_open(session) == SESSION_CREATED) {
        return true;
    }
    session->options.start = old;
    if (session_open(session) != SESSION_CREATED) {
        exit(failure_report(EX_OSERR));
    }
    return false;
}
