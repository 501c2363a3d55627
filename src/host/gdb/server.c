#include "host/gdb/server.h"

#include <sysexits.h>

#include "core/base/sys.h"
#include "host/gdb/session.h"
#include "host/trace/ending.h"

#define STATUS_FOR_SIGNAL(number) (128 + (number))

static bool should_stop(void *context, uint64_t event) {
    struct session *session = context;
    if (session->activity != NULL) {
        progress_show("%s: at event %lu (Ctrl-C stops)", session->activity, event);
    }
    if (session->deadline != 0) {
        return sys_clock(CLOCK_MONOTONIC) >= session->deadline;
    }
    return connection_take_interrupt(session->connection);
}

static bool has_arrived(const struct session *session, const struct starting_point *start) {
    return start->event == 0 && !start->is_end &&
           (start->image == NULL || start->image->stream == debuggee_image(session->debuggee)->stream);
}

/* If the replay fails on the way, what comes before the failure can still be debugged. */
static void go_to_start(struct session *session, const struct starting_point *start) {
    struct run_result result = {.reason = STOPPED_AFTER_EXEC};
    session_set_activity(session, "Replaying");
    while (result.reason == STOPPED_AFTER_EXEC && !has_arrived(session, start)) {
        result = timeline_play(session->timeline, start->event);
    }
    session_set_activity(session, NULL);
    if (result.reason == STOPPED_BY_FAILURE) {
        report("%s", failure_text());
    }
    session->client.has_seen_end = result.reason == STOPPED_AT_END;
}

static void serve_clients(struct session *session, const struct server_options *options) {
    struct connection *connection = session->connection;
    while (connection_accept(connection)) {
        bool has_finished = session_serve(session);
        if (has_finished && !options->keeps_listening && !options->launches_debugger) {
            return;
        }
        if (!has_finished && !connection->is_ending) {
            report("the debugger's connection dropped; waiting for another on port %u", connection->port);
        }
    }
}

static int meet_debugger(struct session *session, const struct server_options *options) {
    struct connection *connection = session->connection;
    debug_view_open(&session->files.debug, session->trace);
    session->files.are_served = options->serves_files || !files_is_linker_intact(&session->files);
    char *executable = files_local_path(&session->files, debuggee_image(session->debuggee)->executable, NULL);
    struct launch_target target = {options->host, connection->port, executable, session->files.are_served,
                                   session->files.debug.tree.path};
    struct debugger debugger = {.pidfd = -1};
    int status = 0;
    if (!options->launches_debugger) {
        launch_print_command(&options->launch, &target);
    } else if (!launch_debugger(&options->launch, &target, &connection->original_mask, &debugger)) {
        status = failure_report(EX_UNAVAILABLE);
    }
    free(executable);
    if (status == 0) {
        connection->debugger = debugger.pidfd;
        serve_clients(session, options);
    }
    if (debugger.pidfd >= 0) {
        connection_hang_up(connection);
        status = launch_wait(&debugger, connection->ending_signal);
    }
    return status;
}

static int replay(struct session *session, const struct server_options *options) {
    session->debuggee = debuggee_open(session->trace, &options->debuggee);
    if (session->debuggee == NULL) {
        return failure_report(EX_DATAERR);
    }
    session->files = (struct files){.trace = session->trace, .debuggee = session->debuggee};
    session->timeline =
        timeline_open(session->debuggee, &(struct timeline_options){.memory_budget = options->memory_budget,
                                                                    .should_stop = should_stop,
                                                                    .context = session});
    int status = session->timeline == NULL ? failure_report(EX_OSERR) : 0;
    if (session->timeline != NULL) {
        go_to_start(session, &options->start);
        status = session->connection->is_ending ? 0 : meet_debugger(session, options);
        timeline_close(session->timeline);
    }
    files_free(&session->files);
    debuggee_close(session->debuggee);
    return status;
}

int server_run(struct trace *trace, const struct server_options *options) {
    struct session session = {.trace = trace, .connection = connection_open(options->host, options->port)};
    if (session.connection == NULL) {
        return failure_report(EX_UNAVAILABLE);
    }
    ending_report_if_killed(trace);
    register_set_build(&session.registers, &trace->header->xstate);
    int status = replay(&session, options);
    if (session.connection->ending_signal != 0) {
        status = STATUS_FOR_SIGNAL(session.connection->ending_signal);
    }
    session_free(&session);
    connection_close(session.connection);
    return status;
}
