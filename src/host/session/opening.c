#include "host/session/opening.h"

#include "host/base/report.h"
#include "host/session/bookmarks.h"

#include <stdlib.h>
#include <sysexits.h>
#include <unistd.h>

#define LARGEST_DEFAULT_BUDGET (4 * GIB)

static uint64_t default_budget(void) {
    return min_u64((uint64_t)sysconf(_SC_PHYS_PAGES) * PAGE_BYTES / 4, LARGEST_DEFAULT_BUDGET);
}

enum session_outcome session_open(struct session *session) {
    const struct session_options *options = &session->options;
    session->debuggee = debuggee_open(session->trace, &options->start.debuggee);
    if (session->debuggee == NULL) {
        return SESSION_BAD_TRACE;
    }
    const uint64_t budget = options->memory_budget != 0 ? options->memory_budget : default_budget();
    session->first_event = debuggee_moment(session->debuggee).event;
    session->timeline =
        timeline_open(session->debuggee, &(struct timeline_options){.memory_budget = budget,
                                                                    .should_stop = options->should_stop,
                                                                    .context = options->context});
    if (session->timeline == NULL) {
        debuggee_close(session->debuggee);
        return SESSION_NO_RESOURCES;
    }
    return SESSION_CREATED;
}

void session_close(struct session *session) {
    timeline_close(session->timeline);
    debuggee_close(session->debuggee);
}

bool session_holds(const struct session *session, struct moment_name name) {
    const struct trace_process *own = session->options.start.debuggee.process;
    VECTOR_EACH(process, &session->trace->processes) {
        if (process > own && process->pid == name.pid && process->born_after < name.event) {
            return false;
        }
    }
    return name.pid == own->pid && name.event >= session->first_event;
}

bool session_open_again(struct session *session, struct moment_name name) {
    const struct start old = session->options.start;
    const struct start_request request = {
        .at = name, .echo = old.debuggee.echo, .saving = old.debuggee.saving};
    struct start start;
    if (start_find(session->trace, &request, &start) != START_FOUND) {
        return false;
    }
    VECTOR_EACH(bookmark, &session->bookmarks) {
        bookmark->time = TIME_NEVER;
    }
    session_close(session);
    session->options.start = start;
    if (session_open(session) == SESSION_CREATED) {
        return true;
    }
    session->options.start = old;
    if (session_open(session) != SESSION_CREATED) {
        exit(failure_report(EX_OSERR));
    }
    return false;
}
