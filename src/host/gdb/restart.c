/* `run`, `run EVENT`, `restart` and `seek-ticks`, which arrive as a vRun and then a resumption.
 *
 * gdb reads the program's libraries between the two, so a seek is best over by then. But it can be
 * interrupted, or shown an error, only while it waits for a stop. So a long seek is finished in the
 * resumption, and an exec event makes gdb read the libraries again if they have changed. A bad goal leaves
 * the replay where it was. */
#include "core/base/sys.h"
#include "host/gdb/session.h"

#define LONGEST_SILENT_SEEK (300 * MILLISECOND)

/* Notes the failure if the process ends first. */
static struct run_result seek_number(struct session *session, uint32_t tid, const char *goal) {
    const bool is_ticks = *goal == 't';
    uint64_t number;
    if (!commands_parse_decimal(goal + is_ticks, &number)) {
        failure_note("%s; `run` takes an event, `seek-ticks` a tick and `restart` a checkpoint",
                     failure_text());
        return (struct run_result){.reason = STOPPED_AT_END};
    }
    struct run_result result = is_ticks ? timeline_seek_ticks(session->timeline, tid, number)
                                        : timeline_seek_event(session->timeline, number);
    if (result.reason == STOPPED_AT_END && is_ticks) {
        failure_note("thread %u ends before tick %lu; `when-ticks` gives the present one", tid, number);
    } else if (result.reason == STOPPED_AT_END) {
        failure_note("there is no event %lu to go to: this process ends after event %lu", number,
                     debuggee_moment(session->debuggee).event);
    }
    result.tid = is_ticks ? tid : result.tid;
    return result;
}

/* STOPPED_AT_END comes with a failure note. */
static struct run_result seek_goal(struct session *session, uint32_t tid, const char *goal) {
    if (*goal == '\0') {
        return timeline_seek(session->timeline, 0);
    }
    if (*goal != 'c') {
        return seek_number(session, tid, goal);
    }
    const struct bookmark *bookmark = commands_find_bookmark(session, goal + 1);
    if (bookmark == NULL) {
        return (struct run_result){.reason = STOPPED_AT_END};
    }
    return timeline_revisit(session->timeline, bookmark->time,
                            (struct run_result){.reason = STOPPED_AT_GOAL, .tid = bookmark->tid});
}

/* Can be called again after STOPPED_BY_REQUEST, to go on. */
static void seek(struct session *session) {
    struct restart *restart = &session->client.restart;
    if (restart->error == NULL) {
        restart->result = seek_goal(session, restart->tid, restart->goal);
        if (restart->result.reason == STOPPED_AT_END || restart->result.reason == STOPPED_BY_FAILURE) {
            restart->error = heap_format("%s", failure_text());
        }
    }
    if (restart->error != NULL && restart->result.reason != STOPPED_BY_FAILURE) {
        restart->result =
            timeline_revisit(session->timeline, restart->origin,
                             (struct run_result){.reason = STOPPED_AT_GOAL, .tid = restart->tid});
    }
}

/* What the client must read again if it changes. */
static char *describe_program(struct session *session) {
    struct byte_buffer text = {0};
    session->client.libraries.count = 0;
    libraries_list(session, &text);
    packet_add(&text, "%u", debuggee_image(session->debuggee)->stream);
    return (char *)text.items;
}

void restart_forget(struct restart *restart) {
    free(restart->goal);
    free(restart->error);
    free(restart->program);
    *restart = (struct restart){0};
}

static void begin(struct session *session, char *goal) {
    struct client *client = &session->client;
    struct restart *restart = &client->restart;
    uint32_t tid = restart->goal == NULL ? restart->tid : 0;
    struct thread_view view;
    restart_forget(restart);
    restart->goal = goal;
    free(client->ghost);
    client->ghost = NULL;
    if (!diversion_end(session)) {
        restart->error = heap_format("%s", failure_text());
    }
    restart->origin = debuggee_moment(session->debuggee).time;
    restart->tid = threads_find(session, tid, &view) ? view.tid : debuggee_moment(session->debuggee).tid;
    session->deadline = sys_clock(CLOCK_MONOTONIC) + LONGEST_SILENT_SEEK;
    seek(session);
    session->deadline = 0;
    timeline_forget_interrupt(session->timeline);
    client->libraries.count = 0;
    if (restart->result.reason == STOPPED_BY_REQUEST) {
        restart->program = describe_program(session);
    }
    trap_set_clear(&client->traps);
    client->has_finished = client->has_seen_end = client->is_at_breakpoint = client->deferred.is_pending =
        false;
    client->resumed_tid = 0;
    stops_report_plain(session, restart->result.tid, SIGTRAP);
}

void handle_run(struct session *session, struct cursor *packet) {
    cursor_field(packet, ';'); /* the program, which is the recorded one whatever is asked */
    char *goal = cursor_hex_text(packet);
    while (cursor_skip(packet, ";")) {
        char *first = goal;
        char *more = cursor_hex_text(packet);
        goal = heap_format("%s %s", first, more);
        free(first);
        free(more);
    }
    if (cursor_finish(packet)) {
        begin(session, goal);
    } else {
        free(goal);
    }
}

/* Returns whether that changed the program or its libraries. */
static bool finish_seek(struct session *session) {
    struct restart *restart = &session->client.restart;
    session_set_activity(session, "Seeking");
    seek(session);
    session_set_activity(session, NULL);
    char *program = describe_program(session);
    bool is_changed = strcmp(program, restart->program) != 0;
    free(program);
    free(restart->program);
    restart->program = NULL;
    return is_changed;
}

void restart_finish(struct session *session) {
    struct client *client = &session->client;
    struct restart *restart = &client->restart;
    bool is_changed = restart->program != NULL && finish_seek(session);
    char *executable = files_local_path(&session->files, debuggee_image(session->debuggee)->executable, NULL);
    is_changed |= strcmp(executable, client->executable) != 0;
    free(executable);
    if (is_changed && client->follows_exec) { /* gdb resumes once more */
        stops_report(session, &(struct run_result){.reason = STOPPED_AFTER_EXEC}, false);
        return;
    }
    if (restart->error != NULL) {
        session_say(session, restart->error);
    }
    stops_report_plain(session, restart->result.tid,
                       restart->result.reason == STOPPED_BY_REQUEST ? SIGINT : 0);
    restart_forget(restart);
}
