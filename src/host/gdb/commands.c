#include "host/gdb/commands.h"

#include "core/base/sys.h"
#include "host/gdb/calls.h"
#include "host/gdb/inferiors.h"
#include "host/gdb/line_steps.h"
#include "host/gdb/reply.h"
#include "host/gdb/threads.h"
#include "host/session/bookmarks.h"
#include "host/session/clock.h"
#include "host/session/diversion.h"
#include "host/session/inspect.h"
#include "host/session/seek.h"
#include "host/session/start.h"

struct request {
    struct server *server;
    uint32_t tid; /* 0 for the current one */
    VECTOR(char *) arguments;
    struct byte_buffer answer;
};

static bool run_when(struct request *request) {
    packet_add(&request->answer, "Completed event: %lu", session_moment(request->server->session).event);
    return true;
}

static bool run_when_moment(struct request *request) {
    char name[MOMENT_NAME_BYTES];
    moment_name_format(moment_name_of(session_moment(request->server->session)), name);
    packet_add(&request->answer, "%s", name);
    return true;
}

/* Lets `seek` fail before gdb has given up its process. */
static bool run_check_moment(struct request *request) {
    struct start_request start = {0};
    packet_add(&request->answer, "sound");
    return moment_name_parse(request->arguments.items[0], &start.at) &&
           start_find(request->server->trace, &start, &(struct start){0}) == START_FOUND;
}

static bool find_thread(const struct request *request, struct thread_view *view) {
    return threads_find(request->server, request->tid, view) ||
           failure("that thread does not exist at this moment");
}

static bool leave_finished_call(struct server *server) {
    return session_is_in_call(server->session)
               ? failure("a function that you called is still running; let it return with `finish` first")
               : calls_end(server);
}

static bool count_ticks(struct server *server) {
    if (!leave_finished_call(server)) {
        return false;
    }
    server_set_activity(server, "Counting ticks");
    const enum stop_reason reason = session_count_ticks(server->session).reason;
    server_set_activity(server, NULL);
    return reason == STOPPED_AT_GOAL || (reason == STOPPED_BY_REQUEST && failure("interrupted"));
}

static bool run_when_ticks(struct request *request) {
    struct thread_view view;
    if (!find_thread(request, &view) ||
        (view.began_earlier && !(count_ticks(request->server) && find_thread(request, &view)))) {
        return false;
    }
    packet_add(&request->answer, "Current tick: %lu", view.ticks);
    return true;
}

static bool run_when_tid(struct request *request) {
    struct thread_view view;
    if (!find_thread(request, &view)) {
        return false;
    }
    packet_add(&request->answer, "Current tid: %u", view.tid);
    return true;
}

static bool run_when_end(struct request *request) {
    packet_add(&request->answer, "Event at end of recording: %lu", request->server->trace->last_event);
    return true;
}

static bool tell_time(struct request *request, const char *kind, uint64_t origin) {
    if (!leave_finished_call(request->server)) {
        return false;
    }
    uint64_t time = 0;
    server_set_activity(request->server, "Replaying to the next event");
    const enum stop_reason reason = session_find_elapsed(request->server->session, &time);
    server_set_activity(request->server, NULL);
    time += origin;
    packet_add(&request->answer, "%s Time (s): %lu.%06lu", kind, time / SECOND, time % SECOND / MICROSECOND);
    return reason == STOPPED_AT_GOAL || (reason == STOPPED_BY_REQUEST && failure("interrupted"));
}

static bool run_elapsed_time(struct request *request) {
    return tell_time(request, "Elapsed", 0);
}

static bool run_absolute_time(struct request *request) {
    return tell_time(request, "Absolute", request->server->trace->header->start_time);
}

static bool run_check_writer(struct request *request) {
    packet_add(&request->answer, "sound");
    return request->server->client.writer.pid != 0 ||
           failure("the last change that a watchpoint or `last` found was not another process's");
}

/* gdb has breakpoints of its own, and the protocol does not tell them apart. */
static bool run_note_breakpoint(struct request *request) {
    uint32_t *earliest = &request->server->client.history.earliest_program;
    const uint32_t program = session_image(request->server->session)->stream;
    *earliest = *earliest == 0 || program < *earliest ? program : *earliest;
    packet_add(&request->answer, "noted");
    return true;
}

static bool run_catch_forks(struct request *request) {
    request->server->client.wants_past_forks = strcmp(request->arguments.items[0], "1") == 0;
    packet_add(&request->answer, "noted");
    return true;
}

static bool run_checkpoint(struct request *request) {
    struct thread_view view;
    if (!leave_finished_call(request->server) || !find_thread(request, &view)) {
        return false;
    }
    const char *where = request->arguments.count > 0 ? request->arguments.items[0] : "??:0";
    const struct bookmark *bookmark = session_add_bookmark(request->server->session, view.tid, where);
    if (bookmark != NULL) {
        packet_add(&request->answer, "Checkpoint %lu at %s", bookmark->id, where);
    }
    return bookmark != NULL;
}

bool commands_check_checkpoint(const struct server *server, uint64_t id) {
    return session_find_bookmark(server->session, id) != NULL ||
           failure("%s; `info checkpoints` lists them", failure_text());
}

static bool run_delete_checkpoint(struct request *request) {
    uint64_t id;
    if (!packet_parse_decimal(request->arguments.items[0], &id) ||
        !commands_check_checkpoint(request->server, id)) {
        return false;
    }
    packet_add(&request->answer, "Deleted checkpoint %lu.", id);
    return session_remove_bookmark(request->server->session, id);
}

static bool run_info_checkpoints(struct request *request) {
    const struct session *session = request->server->session;
    packet_add(&request->answer,
               session_bookmark_at(session, 0) == NULL ? "No checkpoints." : "ID\tWhen\tWhere");
    const struct bookmark *bookmark;
    for (size_t index = 0; (bookmark = session_bookmark_at(session, index)) != NULL; index++) {
        packet_add(&request->answer, "\n%lu\t%lu\t%s", bookmark->id, bookmark->name.event, bookmark->label);
    }
    return true;
}

static bool run_info_timeline(struct request *request) {
    struct timeline_usage usage = session_usage(request->server->session);
    uint64_t event;
    packet_add(&request->answer, "Step %lu", session_steps(request->server->session, &event));
    if (event != 0) {
        packet_add(&request->answer, " after the snapshot at event %lu", event);
    }
    packet_add(&request->answer, "; %zu saved states hold %lu MiB of a budget of %lu MiB.", usage.checkpoints,
               usage.bytes / MIB, usage.budget / MIB);
    return true;
}

/* Only notes what to look for. gdb can be interrupted, and learns of a move, only when it resumes the
 * program. */
static bool run_last(struct request *request) {
    struct watched_value sought = {0};
    if (!packet_parse_decimal(request->arguments.items[0], &sought.address) ||
        !packet_parse_decimal(request->arguments.items[1], &sought.size) ||
        !packet_parse_decimal(request->arguments.items[2], &sought.mask) ||
        !leave_finished_call(request->server) || !session_check_value(request->server->session, sought)) {
        return false;
    }
    request->server->client.sought = sought;
    packet_add(&request->answer, "ready");
    return true;
}

static bool run_last_outcome(struct request *request) {
    packet_add(&request->answer, request->server->client.has_found_change ? "found" : "not found");
    return true;
}

/* gdb does not otherwise say which thread is selected when it restarts. */
static bool run_select(struct request *request) {
    request->server->client.restart.tid = request->tid;
    return run_when_tid(request);
}

/* `run` makes gdb read the program's symbols again if its file has changed, so the script asks for a better.
 */
static bool run_executable(struct request *request) {
    struct server *server = request->server;
    char *path = server_local_executable(server);
    packet_add(&request->answer, "%s", strcmp(path, server->client.executable) == 0 ? "unchanged" : path);
    free(server->client.executable);
    server->client.executable = path;
    return true;
}

/* The script sends this when an expression has been evaluated, so that what its calls did is not seen later.
 */
static bool run_forget_calls(struct request *request) {
    struct server *server = request->server;
    bool is_in_call = session_is_in_call(server->session);
    packet_add(&request->answer,
               session_is_diverted(server->session) && !is_in_call ? "forgotten" : "unchanged");
    return is_in_call || calls_end(server);
}

/* With no arguments, says that the `next` or `reverse-next` is over. */
static bool run_lines(struct request *request) {
    struct line_stepping *lines = &request->server->client.lines;
    line_steps_forget(lines);
    uint64_t address = 0;
    VECTOR_EACH(argument, &request->arguments) {
        uint64_t distance;
        if (!packet_parse_decimal(*argument, &distance)) {
            lines->bounds.count = 0;
            return false;
        }
        VECTOR_PUSH(&lines->bounds, address += distance);
    }
    packet_add(&request->answer, "noted");
    return true;
}

/* For `next`, after the ranges: the line of each. */
static bool run_line_numbers(struct request *request) {
    struct line_stepping *lines = &request->server->client.lines;
    bool is_sound = request->arguments.count + 1 == lines->bounds.count ||
                    failure("`line-numbers` takes one number for each range of `lines`");
    lines->numbers.count = 0;
    VECTOR_EACH(argument, &request->arguments) {
        uint64_t number = 0;
        is_sound = is_sound && packet_parse_decimal(*argument, &number);
        VECTOR_PUSH(&lines->numbers, number);
    }
    if (!is_sound) {
        line_steps_forget(lines);
    }
    packet_add(&request->answer, "noted");
    return is_sound;
}

static const struct command {
    const char *name;
    size_t fewest_arguments;
    bool (*run)(struct request *request);
} commands[] = {
    {"when", 0, run_when},
    {"when-ticks", 0, run_when_ticks},
    {"when-moment", 0, run_when_moment},
    {"check-moment", 1, run_check_moment},
    {"when-tid", 0, run_when_tid},
    {"elapsed-time", 0, run_elapsed_time},
    {"absolute-time", 0, run_absolute_time},
    {"when-end", 0, run_when_end},
    {"check-writer", 0, run_check_writer},
    {"note-breakpoint", 0, run_note_breakpoint},
    {"catch-forks", 1, run_catch_forks},
    {"line-numbers", 0, run_line_numbers},
    {"checkpoint", 0, run_checkpoint},
    {"delete checkpoint", 1, run_delete_checkpoint},
    {"info checkpoints", 0, run_info_checkpoints},
    {"info timeline", 0, run_info_timeline},
    {"last", 3, run_last},
    {"last-outcome", 0, run_last_outcome},
    {"lines", 0, run_lines},
    {"select", 0, run_select},
    {"executable", 0, run_executable},
    {"forget-calls", 0, run_forget_calls},
};

static bool run_command(struct request *request, struct cursor name) {
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        if (cursor_equals(name, commands[index].name)) {
            return request->arguments.count >= commands[index].fewest_arguments
                       ? commands[index].run(request)
                       : failure("too few arguments for `%s`", commands[index].name);
        }
    }
    return failure(
        "unknown command; try `when`, `when-ticks`, `when-tid`, `elapsed-time` or `info timeline`");
}

/* -1 is the current thread. */
static uint32_t read_tid(struct cursor *packet) {
    struct cursor field = cursor_field(packet, ':');
    char *text = heap_format("%.*s", (int)(field.end - field.at), field.at);
    uint64_t tid = 0;
    packet->is_malformed |=
        strcmp(text, "-1") != 0 && (!packet_parse_decimal(text, &tid) || tid > UINT32_MAX);
    free(text);
    return (uint32_t)tid;
}

void handle_command(struct server *server, struct cursor *packet) {
    struct cursor name = cursor_field(packet, ':');
    struct request request = {.server = server, .tid = read_tid(packet)};
    for (bool has_next = true; has_next && cursor_has_more(packet);) {
        VECTOR_PUSH(&request.arguments, cursor_hex_text(packet));
        has_next = cursor_skip(packet, ":");
    }
    if (cursor_finish(packet) && inferiors_enter(server, threads_waiting_owner(server, request.tid)) &&
        run_command(&request, name)) {
        packet_add_hex(&server->reply, request.answer.items, request.answer.count);
    } else {
        reply_failure(server);
    }
    VECTOR_EACH(argument, &request.arguments) {
        free(*argument);
    }
    free(request.arguments.items);
    free(request.answer.items);
}

/* `monitor when` and the like, for a debugger without the script. */
void handle_monitor(struct server *server, struct cursor *packet) {
    struct request request = {.server = server};
    char *name = cursor_hex_text(packet);
    if (cursor_finish(packet)) {
        if (!run_command(&request, (struct cursor){.at = name, .end = name + strlen(name)})) {
            packet_add(&request.answer, "reprise: %s", failure_text());
        }
        packet_add(&request.answer, "\n");
        packet_add_hex(&server->reply, request.answer.items, request.answer.count);
    }
    free(name);
    free(request.answer.items);
}
