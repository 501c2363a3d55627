/* The commands that gdb lacks. The script sends them as qRRCmd, which rr's front ends also do. */
#include <errno.h>

#include "core/base/sys.h"
#include "host/gdb/session.h"

#define MOST_ARGUMENTS 3

struct call {
    struct session *session;
    uint32_t tid; /* 0 for the current one */
    char *arguments[MOST_ARGUMENTS];
    size_t argument_count;
    struct byte_buffer answer;
};

bool commands_parse_decimal(const char *text, uint64_t *value) {
    char *end;
    errno = 0;
    *value = strtoul(text, &end, 10);
    return (*text >= '0' && *text <= '9' && *end == '\0' && errno == 0) ||
           failure("'%s' is not a number", text);
}

static bool run_when(struct call *call) {
    packet_add(&call->answer, "Completed event: %lu", debuggee_moment(call->session->debuggee).event);
    return true;
}

static bool find_thread(const struct call *call, struct thread_view *view) {
    return threads_find(call->session, call->tid, view) ||
           failure("that thread does not exist at this moment");
}

static bool run_when_ticks(struct call *call) {
    struct thread_view view;
    if (!find_thread(call, &view)) {
        return false;
    }
    packet_add(&call->answer, "Current tick: %lu", view.ticks);
    return true;
}

static bool run_when_tid(struct call *call) {
    struct thread_view view;
    if (!find_thread(call, &view)) {
        return false;
    }
    packet_add(&call->answer, "Current tid: %u", view.tid);
    return true;
}

static bool run_elapsed_time(struct call *call) {
    uint64_t elapsed = debuggee_moment(call->session->debuggee).elapsed;
    packet_add(&call->answer, "Elapsed Time (s): %lu.%06lu", elapsed / SECOND,
               elapsed % SECOND / MICROSECOND);
    return true;
}

static bool leave_finished_call(struct session *session) {
    return diversion_is_in_call(session)
               ? failure("a function that you called is still running; let it return with `finish` first")
               : diversion_end(session);
}

static bool run_checkpoint(struct call *call) {
    struct session *session = call->session;
    struct thread_view view;
    if (!leave_finished_call(session) || !find_thread(call, &view) || !timeline_pin(session->timeline)) {
        return false;
    }
    struct moment now = debuggee_moment(session->debuggee);
    char *where = heap_format("%s", call->argument_count > 0 ? call->arguments[0] : "??:0");
    VECTOR_PUSH(&session->bookmarks,
                (struct bookmark){++session->last_bookmark, now.time, now.event, view.tid, where});
    packet_add(&call->answer, "Checkpoint %lu at %s", session->last_bookmark, where);
    return true;
}

struct bookmark *commands_find_bookmark(const struct session *session, const char *text) {
    uint64_t id;
    if (!commands_parse_decimal(text, &id)) {
        return NULL;
    }
    VECTOR_EACH(bookmark, &session->bookmarks) {
        if (bookmark->id == id) {
            return bookmark;
        }
    }
    failure_note("there is no checkpoint %lu; `info checkpoints` lists them", id);
    return NULL;
}

static bool run_delete_checkpoint(struct call *call) {
    struct session *session = call->session;
    struct bookmark *bookmark = commands_find_bookmark(session, call->arguments[0]);
    if (bookmark == NULL) {
        return false;
    }
    packet_add(&call->answer, "Deleted checkpoint %lu.", bookmark->id);
    timeline_unpin(session->timeline, bookmark->time);
    free(bookmark->where);
    size_t later = (size_t)(session->bookmarks.items + --session->bookmarks.count - bookmark);
    memmove(bookmark, bookmark + 1, later * sizeof *bookmark);
    return true;
}

static bool run_info_checkpoints(struct call *call) {
    packet_add(&call->answer, call->session->bookmarks.count == 0 ? "No checkpoints." : "ID\tWhen\tWhere");
    VECTOR_EACH(bookmark, &call->session->bookmarks) {
        packet_add(&call->answer, "\n%lu\t%lu\t%s", bookmark->id, bookmark->event, bookmark->where);
    }
    return true;
}

static bool run_info_timeline(struct call *call) {
    struct timeline_usage usage = timeline_usage(call->session->timeline);
    packet_add(&call->answer, "Step %lu; %zu saved states hold %lu MiB of a budget of %lu MiB.",
               debuggee_moment(call->session->debuggee).time, usage.checkpoints, usage.bytes / MIB,
               usage.budget / MIB);
    return true;
}

/* Only notes what to look for. gdb can be interrupted, and learns of a move, only when it resumes the
 * program. */
static bool run_last(struct call *call) {
    struct sought_value sought = {0};
    uint8_t byte;
    if (!commands_parse_decimal(call->arguments[0], &sought.address) ||
        !commands_parse_decimal(call->arguments[1], &sought.size) ||
        !commands_parse_decimal(call->arguments[2], &sought.mask) || !leave_finished_call(call->session)) {
        return false;
    }
    if (sought.size == 0 || sought.size > UINT64_MAX - sought.address ||
        debuggee_read(call->session->debuggee, sought.address, &byte, 1) == 0) {
        return failure("cannot watch %lu bytes at 0x%lx: no memory is there", sought.size, sought.address);
    }
    call->session->client.sought = sought;
    packet_add(&call->answer, "ready");
    return true;
}

static bool run_last_outcome(struct call *call) {
    packet_add(&call->answer, call->session->client.has_found_change ? "found" : "not found");
    return true;
}

/* gdb does not otherwise say which thread is selected when it restarts. */
static bool run_select(struct call *call) {
    call->session->client.restart.tid = call->tid;
    return run_when_tid(call);
}

/* `run` makes gdb read the program's symbols again if its file has changed, so the script asks for a better.
 */
static bool run_executable(struct call *call) {
    struct session *session = call->session;
    char *path = files_local_path(&session->files, debuggee_image(session->debuggee)->executable, NULL);
    packet_add(&call->answer, "%s", strcmp(path, session->client.executable) == 0 ? "unchanged" : path);
    free(session->client.executable);
    session->client.executable = path;
    return true;
}

/* The script sends this when an expression has been evaluated, so that what its calls did is not seen later.
 */
static bool run_forget_calls(struct call *call) {
    struct session *session = call->session;
    bool is_in_call = diversion_is_in_call(session);
    packet_add(&call->answer, session->diversion.is_active && !is_in_call ? "forgotten" : "unchanged");
    return is_in_call || diversion_end(session);
}

static const struct command {
    const char *name;
    size_t fewest_arguments;
    bool (*run)(struct call *call);
} commands[] = {
    {"when", 0, run_when},
    {"when-ticks", 0, run_when_ticks},
    {"when-tid", 0, run_when_tid},
    {"elapsed-time", 0, run_elapsed_time},
    {"checkpoint", 0, run_checkpoint},
    {"delete checkpoint", 1, run_delete_checkpoint},
    {"info checkpoints", 0, run_info_checkpoints},
    {"info timeline", 0, run_info_timeline},
    {"last", 3, run_last},
    {"last-outcome", 0, run_last_outcome},
    {"select", 0, run_select},
    {"executable", 0, run_executable},
    {"forget-calls", 0, run_forget_calls},
};

static bool run_command(struct call *call, struct cursor name) {
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        if (cursor_equals(name, commands[index].name)) {
            return call->argument_count >= commands[index].fewest_arguments
                       ? commands[index].run(call)
                       : failure("too few arguments for `%s`", commands[index].name);
        }
    }
    return failure(
        "unknown command; try `when`, `when-ticks`, `when-tid`, `elapsed-time` or `info timeline`");
}

/* In decimal, unlike the rest of the protocol. -1 is the current thread. */
static uint32_t read_tid(struct cursor *packet) {
    struct cursor field = cursor_field(packet, ':');
    char *text = heap_format("%.*s", (int)(field.end - field.at), field.at);
    uint64_t tid = 0;
    packet->is_malformed |=
        strcmp(text, "-1") != 0 && (!commands_parse_decimal(text, &tid) || tid > UINT32_MAX);
    free(text);
    return (uint32_t)tid;
}

void handle_command(struct session *session, struct cursor *packet) {
    struct cursor name = cursor_field(packet, ':');
    struct call call = {.session = session, .tid = read_tid(packet)};
    while (cursor_has_more(packet) && call.argument_count < MOST_ARGUMENTS) {
        call.arguments[call.argument_count++] = cursor_hex_text(packet);
        cursor_skip(packet, ":");
    }
    if (cursor_finish(packet) && run_command(&call, name)) {
        packet_add_hex(&session->reply, call.answer.items, call.answer.count);
    } else {
        session_refuse(session, "%s", failure_text());
    }
    for (size_t index = 0; index < call.argument_count; index++) {
        free(call.arguments[index]);
    }
    free(call.answer.items);
}

/* `monitor when` and the like, for a debugger without the script. */
void handle_monitor(struct session *session, struct cursor *packet) {
    struct call call = {.session = session};
    char *name = cursor_hex_text(packet);
    if (cursor_finish(packet)) {
        if (!run_command(&call, (struct cursor){.at = name, .end = name + strlen(name)})) {
            packet_add(&call.answer, "reprise: %s", failure_text());
        }
        packet_add(&call.answer, "\n");
        packet_add_hex(&session->reply, call.answer.items, call.answer.count);
    }
    free(name);
    free(call.answer.items);
}
