#include "host/mcp/server.h"

#include "core/base/sys.h"
#include "host/base/report.h"
#include "host/mcp/catalog.h"
#include "host/mcp/job.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_MESSAGE_MIB 1UL
#define MOST_JOBS 64
#define MOST_RUNNING 4
#define POLL_MILLISECONDS 10
#define PROGRESS_INTERVAL (500 * MILLISECOND)

enum {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    METHOD_NOT_FOUND = -32601,
    INVALID_PARAMETERS = -32602,
};

/* The newest first. */
static const char *const versions[] = {"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};

struct server {
    bool may_run_programs;
    bool has_input;
    struct byte_buffer line;
    bool is_skipping;        /* the rest of a message that was too long */
    VECTOR(struct job) jobs; /* the oldest first */
};

static void send_message(json_t *message) {
    json_object_set_new(message, "jsonrpc", json_string("2.0"));
    json_print(message, JSON_ONE_LINE, stdout);
    putchar('\n');
    fflush(stdout);
}

static void send_result(json_t *id, json_t *result) {
    send_message(json_pack("{sO so}", "id", id, "result", result));
}

/* With the last failure note. */
static void send_error(json_t *id, int code) {
    send_message(
        json_pack("{sO? s{si so}}", "id", id, "error", "code", code, "message", json_text(failure_text())));
}

static json_t *initialise(json_t *parameters) {
    const char *asked = json_string_value(json_object_get(parameters, "protocolVersion"));
    const char *version = *versions;
    for (size_t index = 0; asked != NULL && index < COUNT_OF(versions); index++) {
        version = strcmp(asked, versions[index]) == 0 ? versions[index] : version;
    }
    return json_pack("{ss s{s{}} s{ss ss} ss}", "protocolVersion", version, "capabilities", "tools",
                     "serverInfo", "name", "reprise", "version", REPRISE_VERSION, "instructions",
                     catalog_instructions);
}

static bool is_identifier(json_t *value) {
    return json_is_string(value) || json_is_number(value);
}

static void call_tool(struct server *server, json_t *id, json_t *parameters) {
    const char *name = json_string_value(json_object_get(parameters, "name"));
    json_t *arguments = json_object_get(parameters, "arguments");
    json_t *token = json_object_get(json_object_get(parameters, "_meta"), "progressToken");
    if (name == NULL || !(arguments == NULL || json_is_null(arguments) || json_is_object(arguments))) {
        failure_note("tools/call takes the `name` of a tool, and its `arguments` as an object");
        send_error(id, INVALID_PARAMETERS);
        return;
    }
    struct job job = {json_incref(id), .progress_token = is_identifier(token) ? json_incref(token) : NULL};
    const enum tool_verdict verdict = tools_prepare(name, arguments, server->may_run_programs, &job.call);
    if (verdict == TOOL_IS_READY &&
        (server->jobs.count < MOST_JOBS ||
         failure("%d calls are under way, which is the limit; wait for one, or cancel it", MOST_JOBS))) {
        VECTOR_PUSH(&server->jobs, job);
        return;
    }
    verdict == TOOL_IS_UNKNOWN ? send_error(id, INVALID_PARAMETERS)
                               : send_result(id, results_of_error(failure_text()));
    job_free(&job);
}

static void cancel(struct server *server, json_t *id) {
    VECTOR_EACH(job, &server->jobs) {
        if (json_equal(job->id, id)) {
            job->is_cancelled = true;
            job_stop(job);
        }
    }
}

static void answer_request(struct server *server, json_t *id, const char *method, json_t *parameters) {
    if (strcmp(method, "initialize") == 0) {
        send_result(id, initialise(parameters));
    } else if (strcmp(method, "ping") == 0) {
        send_result(id, json_object());
    } else if (strcmp(method, "tools/list") == 0) {
        send_result(id, json_pack("{so}", "tools", tools_list(server->may_run_programs)));
    } else if (strcmp(method, "tools/call") == 0) {
        call_tool(server, id, parameters);
    } else {
        failure_note("there is no method '%.100s'; this server has only tools", method);
        send_error(id, METHOD_NOT_FOUND);
    }
}

static void take_message(struct server *server, json_t *message) {
    json_t *id = json_object_get(message, "id");
    json_t *parameters = json_object_get(message, "params");
    const char *method = json_string_value(json_object_get(message, "method"));
    const char *version = json_string_value(json_object_get(message, "jsonrpc"));
    if (method == NULL &&
        (json_object_get(message, "result") != NULL || json_object_get(message, "error") != NULL)) {
        return; /* we ask nothing, so no response is ours */
    }
    if (method == NULL || version == NULL || strcmp(version, "2.0") != 0 ||
        (id != NULL && !is_identifier(id))) {
        failure_note(
            "a message must be one JSON-RPC 2.0 object with a `method`, and any `id` a string or a number");
        send_error(is_identifier(id) ? id : NULL, INVALID_REQUEST);
    } else if (id != NULL) {
        answer_request(server, id, method, parameters);
    } else if (strcmp(method, "notifications/cancelled") == 0) {
        cancel(server, json_object_get(parameters, "requestId"));
    }
}

static void take_line(struct server *server) {
    struct byte_buffer *line = &server->line;
    VECTOR_PUSH(line, 0);
    const char *text = (const char *)line->items;
    if (!server->is_skipping && strspn(text, " \t\r\n") < line->count - 1) {
        json_error_t error;
        json_t *message = json_loadb(text, line->count - 1, JSON_DECODE_ANY, &error);
        if (message == NULL) {
            failure_note("that is not JSON: %s; send each message on one line", error.text);
            send_error(NULL, PARSE_ERROR);
        } else {
            take_message(server, message);
        }
        json_decref(message);
    }
    line->count = 0;
    server->is_skipping = false;
}

static void read_input(struct server *server) {
    static uint8_t bytes[64 * KIB];
    const ssize_t size = read(STDIN_FILENO, bytes, sizeof bytes);
    for (ssize_t index = 0; index < size; index++) {
        if (bytes[index] == '\n') {
            take_line(server);
        } else if (server->line.count < LARGEST_MESSAGE_MIB * MIB) {
            VECTOR_PUSH(&server->line, bytes[index]);
        } else if (!server->is_skipping) {
            server->is_skipping = true;
            failure_note("a message may have at most %lu MiB, and this one has been dropped",
                         LARGEST_MESSAGE_MIB);
            send_error(NULL, INVALID_REQUEST);
        }
    }
    if (size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN)) {
        take_line(server);
        server->has_input = false;
    }
}

/* How long it will take is not known, so its progress is in seconds. */
static void report_progress(struct job *job) {
    const uint64_t now = sys_clock(CLOCK_MONOTONIC);
    if (job->progress_token != NULL && !job->is_cancelled &&
        (now - job->reported_at >= PROGRESS_INTERVAL || !job->has_reported)) {
        job->reported_at = now;
        job->has_reported = true;
        send_message(json_pack("{ss s{sO sf so*}}", "method", "notifications/progress", "params",
                               "progressToken", job->progress_token, "progress",
                               (double)(now - job->started_at) / SECOND, "message", job_progress(job)));
    }
}

/* Returns whether it is over. */
static bool tend(struct job *job, bool may_start) {
    int status;
    if (job->pid == 0 && (job->is_cancelled || !may_start)) {
        return job->is_cancelled;
    }
    if (job->pid == 0 && !job_start(job)) {
        send_result(job->id, results_of_error(failure_text()));
        return true;
    }
    report_progress(job);
    const bool has_ended = job_tend(job, &status);
    if (has_ended && !job->is_cancelled) {
        send_result(job->id, results_of(&job->transcript, &job->call, status));
    }
    return has_ended;
}

static void tend_jobs(struct server *server) {
    size_t kept = 0;
    VECTOR_EACH(job, &server->jobs) {
        if (tend(job, kept < MOST_RUNNING)) {
            job_free(job);
        } else {
            server->jobs.items[kept++] = *job;
        }
    }
    server->jobs.count = kept;
}

int mcp_serve(bool may_run_programs) {
    struct server server = {.may_run_programs = may_run_programs, .has_input = true};
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    while (server.has_input || server.jobs.count > 0) {
        struct pollfd watched[2 + MOST_JOBS * STREAM_COUNT] = {
            {server.has_input ? STDIN_FILENO : -1, POLLIN, 0}, {STDOUT_FILENO, 0, 0}};
        for (size_t index = 0; index < server.jobs.count; index++) {
            job_list_pipes(&server.jobs.items[index], watched + 2 + index * STREAM_COUNT);
        }
        poll(watched, 2 + server.jobs.count * STREAM_COUNT, server.jobs.count > 0 ? POLL_MILLISECONDS : -1);
        if (watched[1].revents != 0 || ferror(stdout)) {
            break; /* nobody is left to answer, and the children end with us */
        }
        if (watched[0].revents != 0) {
            read_input(&server);
        }
        tend_jobs(&server);
    }
    VECTOR_EACH(job, &server.jobs) {
        job_free(job);
    }
    free(server.jobs.items);
    free(server.line.items);
    return 0;
}
