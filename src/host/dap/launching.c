#include "host/dap/launching.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/base/report.h"
#include "host/dap/breaking.h"
#include "host/dap/child.h"
#include "host/dap/journey.h"
#include "host/dap/placements.h"
#include "host/dap/present.h"
#include "host/dap/running.h"
#include "host/library/locations.h"
#include "host/session/movement.h"
#include "host/session/session.h"
#include "host/trace/failed_process.h"
#include "host/trace/gaps.h"

#define TYPE_BIT(type) (1U << (type))

static const struct setting {
    const char *name;
    unsigned types;
    const char *kind;
} settings[] = {
    {"trace", TYPE_BIT(JSON_STRING), "a path"},
    {"process", TYPE_BIT(JSON_STRING) | TYPE_BIT(JSON_INTEGER), "a pid or a command"},
    {"at", TYPE_BIT(JSON_STRING), "a moment, \"start\" or \"end\""},
    {"program", TYPE_BIT(JSON_STRING), "a path"},
    {"args", TYPE_BIT(JSON_ARRAY), "an array of strings"},
    {"cwd", TYPE_BIT(JSON_STRING), "a path"},
    {"env", TYPE_BIT(JSON_OBJECT), "an object of strings"},
    {"native", TYPE_BIT(JSON_TRUE) | TYPE_BIT(JSON_FALSE), "true or false"},
    {"sourceMap", TYPE_BIT(JSON_OBJECT), "an object of paths"},
};

static bool check_settings(const json_t *arguments) {
    for (const struct setting *setting = settings; setting < settings + COUNT_OF(settings); setting++) {
        json_t *value = json_object_get(arguments, setting->name);
        bool is_sound =
            value == NULL || json_is_null(value) || (setting->types & TYPE_BIT(json_typeof(value))) != 0;
        for (size_t index = 0; index < json_array_size(value); index++) {
            is_sound &= json_is_string(json_array_get(value, index));
        }
        const char *key;
        json_t *member;
        json_object_foreach(value, key, member) {
            is_sound &= json_is_string(member) || json_is_null(member);
        }
        if (!is_sound) {
            return failure("`%s` must be %s", setting->name, setting->kind);
        }
    }
    return true;
}

/* An editor's template leaves what is not wanted empty. */
static const char *setting_text(const json_t *arguments, const char *key) {
    const char *text = field_text(arguments, key);
    return text != NULL && *text != '\0' ? text : NULL;
}

struct recording {
    struct output *output;
    char complaint[512]; /* the last that came on stderr */
};

static bool take_output(void *context, int stream, const uint8_t *bytes, size_t size) {
    struct recording *recording = context;
    output_add(recording->output, stream, bytes, size);
    output_flush(recording->output);
    if (stream == STDERR_FILENO) {
        snprintf(recording->complaint, sizeof recording->complaint, "%.*s",
                 (int)size - (bytes[size - 1] == '\n'), bytes);
    }
    return true;
}

/* Returns the path of the new trace, or NULL. */
static char *record(struct adapter *adapter, const json_t *arguments) {
    struct recording recording = {.output = &adapter->output};
    struct child child = {.directory = setting_text(arguments, "cwd"),
                          .environment = json_object_get(arguments, "env"),
                          .extra_descriptor = memfd_create("trace path", MFD_CLOEXEC),
                          .take = take_output,
                          .context = &recording};
    VECTOR_PUSH(&child.words, "record");
    VECTOR_PUSH(&child.words, "--print-trace-dir=3");
    if (setting_text(arguments, "trace") != NULL) {
        VECTOR_PUSH(&child.words, "--output-trace-dir");
        VECTOR_PUSH(&child.words, setting_text(arguments, "trace"));
    }
    VECTOR_PUSH(&child.words, "--");
    VECTOR_PUSH(&child.words, setting_text(arguments, "program"));
    const json_t *words = json_object_get(arguments, "args");
    for (size_t index = 0; index < json_array_size(words); index++) {
        VECTOR_PUSH(&child.words, json_string_value(json_array_get(words, index)));
    }
    char path[PATH_MAX + 1] = {0};
    const bool has_path =
        child_run(&child, &adapter->wire) && (pread(child.extra_descriptor, path, PATH_MAX, 0) > 1 ||
                                              failure("nothing was recorded: %s", recording.complaint));
    close(child.extra_descriptor);
    adapter->serve_pause(adapter); /* it was for the recording, and not for the replay */
    if (!has_path) {
        return NULL;
    }
    path[strlen(path) - 1] = '\0';
    const bool is_elsewhere = *path != '/' && child.directory != NULL;
    char *whole = is_elsewhere ? heap_format("%s/%s", child.directory, path) : heap_format("%s", path);
    if (access(whole, F_OK) != 0) {
        failure_note("nothing was recorded: %s", recording.complaint);
        free(whole);
        return NULL;
    }
    wire_say(&adapter->wire, "Recorded to %s.", whole);
    return whole;
}

static char *find_trace(struct adapter *adapter, const json_t *arguments) {
    if (setting_text(arguments, "program") != NULL) {
        return record(adapter, arguments);
    }
    const char *name = setting_text(arguments, "trace");
    const char *directory = setting_text(arguments, "cwd");
    char *near =
        name != NULL && *name != '/' && directory != NULL ? heap_format("%s/%s", directory, name) : NULL;
    name = near != NULL && access(near, F_OK) == 0 ? near : name;
    char *path = locations_find_trace(name != NULL ? name : adapter->options->trace);
    free(near);
    return path;
}

static bool find_start(struct adapter *adapter, const json_t *arguments, struct start *start,
                       bool *is_at_exception) {
    struct start_request request = adapter->options->start;
    const char *at = setting_text(arguments, "at");
    char pid[32];
    snprintf(pid, sizeof pid, "%lld", field_number(arguments, "process", 0));
    const char *process =
        json_is_integer(json_object_get(arguments, "process")) ? pid : setting_text(arguments, "process");
    if (at != NULL || process != NULL) {
        request = (struct start_request){.process = process != NULL ? process : request.process,
                                         .echo = request.echo,
                                         .saving = request.saving,
                                         .avoids_snapshots = request.avoids_snapshots};
    }
    const bool is_start =
        field_is(arguments, "at", "start") || (at == NULL && field_flag(arguments, "stopOnEntry"));
    if (at != NULL && !is_start && strcmp(at, "end") != 0 && !moment_name_parse(at, &request.at)) {
        return false;
    }
    const bool is_placed = request.at.pid != 0 || request.event != 0 || request.output != NULL;
    const struct trace_process *failed =
        is_placed || request.process != NULL ? NULL : failed_process_find(adapter->trace).process;
    if (failed != NULL && failed != adapter->trace->processes.items) {
        snprintf(pid, sizeof pid, "%u", failed->pid);
        request.process = pid;
    }
    request.is_end = !is_placed && !is_start;
    request.echo.take = output_add;
    request.echo.context = &adapter->output;
    if (start_find(adapter->trace, &request, start) != START_FOUND) {
        return false;
    }
    const struct trace_process *chosen = failed != NULL ? failed : start->debuggee.process;
    *is_at_exception = request.is_end && at == NULL && chosen->has_status && chosen->status > 0 &&
                       adapter->interpreted->find_failure(adapter, chosen->pid, &request.at);
    request.is_end = false;
    request.process = NULL;
    if (*is_at_exception && start_find(adapter->trace, &request, start) != START_FOUND) {
        return false;
    }
    start->debuggee.process = chosen;
    return true;
}

static struct stop run_to_main(struct adapter *adapter) {
    struct module *executable = modules_get(adapter->modules, session_image(adapter->session)->executable);
    struct trap_set traps = {.passed_signals = UINT64_MAX};
    struct placed_module code;
    struct symbol main;
    for (size_t index = 0; placements_next_module(adapter, &index, &code);) {
        if (code.module == executable && places_find_symbol(executable, "main", &main)) {
            const uint64_t body = max_u64(places_body_at(executable, main.offset), main.offset);
            trap_set_add_breakpoint(&traps, (struct breakpoint){.address = code.bias + body}, 0);
        }
    }
    const struct moment start = session_moment(adapter->session);
    struct stop stop = {.tid = start.tid};
    if (traps.breakpoints.count > 0) {
        const struct run_result result = session_move(adapter->session, &traps, (struct movement){0});
        stop = result.reason == STOPPED_AT_BREAKPOINT ? journey_conclude(adapter, result, false)
                                                      : journey_to_time(adapter, start.tid, start.time);
    }
    trap_set_clear(&traps);
    stop.kind = stop.kind == STOP_ARRIVED ? STOP_AT_START : stop.kind;
    return stop;
}

/* Unless `main` is the user's, an interpreter runs on to the first line that is. It may have none. */
static struct stop run_to_first_line(struct adapter *adapter) {
    const struct stop start = adapter->stop = run_to_main(adapter);
    const struct stack *stack = start.kind == STOP_AT_START ? present_stack(adapter, start.tid) : NULL;
    if (stack == NULL || !present_own_frame(stack)->is_foreign ||
        !adapter->interpreted->is_present(adapter)) {
        return start;
    }
    const uint64_t time = session_moment(adapter->session).time;
    struct stop stop = adapter->interpreted->language->step(
        adapter, (struct step_request){.kind = STEP_IN, .tid = start.tid});
    if (stop.kind == STOP_BREAKPOINT) { /* the editor has set it meanwhile */
        stop = (struct stop){.tid = stop.tid};
    } else if (stop.kind != STOP_ARRIVED && stop.kind != STOP_AFTER_EXEC) {
        stop = journey_to_time(adapter, start.tid, time);
    }
    stop.kind = stop.kind == STOP_ARRIVED ? STOP_AT_START : stop.kind;
    return stop;
}

static bool open_session(struct adapter *adapter, const json_t *arguments) {
    struct session_options options = {.memory_budget = adapter->options->memory_budget,
                                      .should_stop = journey_should_stop,
                                      .context = adapter};
    bool is_at_exception = false;
    if (!find_start(adapter, arguments, &options.start, &is_at_exception) ||
        session_create(adapter->trace, &options, &adapter->session) != SESSION_CREATED) {
        adapter->session = NULL;
        return false;
    }
    gaps_report(adapter->trace, GAP_ALTERED);
    if (!trace_check_complete(adapter->trace)) {
        report("%s; debugging what there is", failure_text());
    }
    /* A program that has just been recorded has shown its output already. */
    adapter->output.is_muted = setting_text(arguments, "program") != NULL;
    const struct run_result result = session_run_to_start(adapter->session);
    adapter->output.is_muted = false;
    if (result.reason == STOPPED_AT_END && options.start.at.pid != 0) {
        return false;
    }
    adapter->stop = journey_conclude(adapter, result, false);
    if (adapter->stop.kind == STOP_FAILED) {
        report("%s; debugging what comes before", failure_text());
        adapter->stop.kind = STOP_SOUGHT;
    } else if (adapter->stop.kind == STOP_ARRIVED && options.start.event == 0 && options.start.at.pid == 0) {
        adapter->stop = run_to_first_line(adapter);
    } else if (adapter->stop.kind == STOP_ARRIVED) {
        adapter->stop.kind = is_at_exception ? STOP_UNCAUGHT : STOP_SOUGHT;
    }
    return true;
}

json_t *launching_launch(struct adapter *adapter, const json_t *arguments) {
    if (adapter->session != NULL) {
        failure_note("a trace is open already; start another debug session for another");
        return NULL;
    }
    char *path = check_settings(arguments) ? find_trace(adapter, arguments) : NULL;
    /* Questions must go to the same trace, even once another is the latest. */
    adapter->trace_path = path == NULL ? NULL : realpath(path, NULL);
    adapter->trace =
        path == NULL ? NULL : locations_open_trace(adapter->trace_path != NULL ? adapter->trace_path : path);
    free(path);
    adapter->modules = adapter->trace == NULL ? NULL : modules_open(adapter->trace);
    adapter->wants_native = field_flag(arguments, "native");
    adapter->source_map = json_incref(json_object_get(arguments, "sourceMap"));
    if (adapter->trace == NULL || !open_session(adapter, arguments)) {
        char *reason = heap_format("%s", failure_text());
        launching_close(adapter);
        failure_note("%s", reason);
        free(reason);
        return NULL;
    }
    breaking_resolve_waiting(adapter);
    adapter->errand = adapter->is_configured ? running_stay : NULL;
    return json_object();
}

void launching_close(struct adapter *adapter) {
    present_forget(adapter);
    adapter->interpreted->close(adapter);
    if (adapter->session != NULL) {
        session_destroy(adapter->session);
    }
    if (adapter->trace != NULL) {
        modules_close(adapter->modules);
        trace_close(adapter->trace);
    }
    free(adapter->trace_path);
    json_decref(adapter->source_map);
    adapter->session = NULL;
    adapter->trace = NULL;
    adapter->trace_path = NULL;
    adapter->source_map = NULL;
}
