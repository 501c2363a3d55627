#include "host/gdb/server.h"

#include <sysexits.h>

#include "core/base/sys.h"
#include "host/base/progress.h"
#include "host/gdb/dispatch.h"
#include "host/gdb/stops.h"
#include "host/session/session.h"
#include "host/trace/ending.h"

#define STATUS_FOR_BAD_START 2
#define STATUS_FOR_SIGNAL(number) (128 + (number))

static bool should_stop(void *context, uint64_t event) {
    struct server *server = context;
    if (server->activity != NULL) {
        progress_show("%s: at event %lu (Ctrl-C stops)", server->activity, event);
    }
    if (server->deadline != 0) {
        return sys_clock(CLOCK_MONOTONIC) >= server->deadline;
    }
    return connection_take_interrupt(server->connection);
}

/* Fails if the user named a moment that is not there. */
static bool go_to_start(struct server *server, const struct start *start) {
    server_set_activity(server, "Replaying");
    struct run_result result = session_run_to_start(server->session);
    server_set_activity(server, NULL);
    if (result.reason == STOPPED_BY_FAILURE) {
        report("%s", failure_text());
    }
    server->client.history.has_seen_end = result.reason == STOPPED_AT_END;
    return start->at.pid == 0 || result.reason != STOPPED_AT_END;
}

static void serve_clients(struct server *server, const struct server_options *options) {
    struct connection *connection = server->connection;
    while (connection_accept(connection)) {
        bool has_finished = dispatch_serve_client(server);
        if (has_finished && !options->keeps_listening && !options->launches_debugger) {
            return;
        }
        if (!has_finished && !connection->is_ending) {
            report("the debugger's connection dropped; waiting for another on port %u", connection->port);
        }
    }
}

static int meet_debugger(struct server *server, const struct server_options *options) {
    struct connection *connection = server->connection;
    char *executable = server_local_executable(server);
    struct launch_target target = {
        options->host,        connection->port,           executable,
        server->serves_files, stops_fatal_signal(server), server->files.debug.tree.path,
        &server->build_tree};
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
        serve_clients(server, options);
    }
    if (debugger.pidfd >= 0) {
        connection_hang_up(connection);
        status = launch_wait(&debugger, connection->ending_signal);
    }
    return status;
}

static int replay(struct server *server, const struct server_options *options) {
    const struct session_options session_options = {.start = options->start,
                                                    .memory_budget = options->memory_budget,
                                                    .should_stop = should_stop,
                                                    .context = server};
    enum session_outcome outcome = session_create(server->trace, &session_options, &server->session);
    if (outcome != SESSION_CREATED) {
        return failure_report(outcome == SESSION_BAD_TRACE ? EX_DATAERR : EX_OSERR);
    }
    int status = go_to_start(server, &options->start) ? 0 : failure_report(STATUS_FOR_BAD_START);
    if (status == 0 && !server->connection->is_ending) {
        server_state_open(server, options->serves_files);
        status = meet_debugger(server, options);
        server_state_close(server);
    }
    session_destroy(server->session);
    return status;
}

int server_run(struct trace *trace, const struct server_options *options) {
    struct server server = {.trace = trace, .connection = connection_open(options->host, options->port)};
    if (server.connection == NULL) {
        return failure_report(EX_UNAVAILABLE);
    }
    ending_report_if_killed(trace);
    int status = replay(&server, options);
    if (server.connection->ending_signal != 0) {
        status = STATUS_FOR_SIGNAL(server.connection->ending_signal);
    }
    connection_close(server.connection);
    return status;
}
