#include "host/dap/dap.h"

#include <stdlib.h>
#include <string.h>
#include <sysexits.h>

#include "host/base/report.h"
#include "host/dap/breaking.h"
#include "host/dap/console.h"
#include "host/dap/inspection.h"
#include "host/dap/launching.h"
#include "host/dap/machine.h"
#include "host/dap/native.h"
#include "host/dap/python_language.h"
#include "host/dap/running.h"

/* An interpreter's language goes before the native one. */
static const struct language *const languages[] = {&python_language, &native_language, NULL};

static const char *const capabilities[] = {
    "supportsConfigurationDoneRequest",
    "supportsStepBack",
    "supportsSteppingGranularity",
    "supportsFunctionBreakpoints",
    "supportsConditionalBreakpoints",
    "supportsHitConditionalBreakpoints",
    "supportsLogPoints",
    "supportsDataBreakpoints",
    "supportsDataBreakpointBytes",
    "supportsInstructionBreakpoints",
    "supportsEvaluateForHovers",
    "supportsExceptionInfoRequest",
    "supportsDelayedStackTraceLoading",
    "supportsReadMemoryRequest",
    "supportsDisassembleRequest",
    "supportsTerminateRequest",
};

static json_t *initialize(struct adapter *adapter, const json_t *arguments) {
    adapter->first_line = !json_is_false(json_object_get(arguments, "linesStartAt1"));
    adapter->first_column = !json_is_false(json_object_get(arguments, "columnsStartAt1"));
    json_t *body = json_pack("{so}", "exceptionBreakpointFilters", breaking_offer_filters(adapter));
    for (size_t index = 0; index < COUNT_OF(capabilities); index++) {
        json_object_set_new(body, capabilities[index], json_true());
    }
    return body;
}

static json_t *finish_configuration(struct adapter *adapter, const json_t *arguments) {
    (void)arguments;
    adapter->errand = adapter->session != NULL && !adapter->is_configured ? running_stay : NULL;
    adapter->is_configured = true;
    return json_object();
}

static json_t *terminate(struct adapter *adapter, const json_t *arguments) {
    (void)arguments;
    launching_close(adapter);
    return json_object();
}

static json_t *disconnect(struct adapter *adapter, const json_t *arguments) {
    adapter->is_over = true;
    return terminate(adapter, arguments);
}

static json_t *refuse_change(struct adapter *adapter, const json_t *arguments) {
    (void)adapter, (void)arguments;
    failure_note("a replay cannot be changed");
    return NULL;
}

static json_t *refuse_source(struct adapter *adapter, const json_t *arguments) {
    (void)adapter, (void)arguments;
    failure_note("the source is not where it was built; say where it is with `sourceMap`");
    return NULL;
}

enum { NEEDS_SESSION = 1, IS_LIGHT = 2 /* it can be served in the middle of a movement */ };

static const struct handler {
    const char *command;
    json_t *(*handle)(struct adapter *adapter, const json_t *arguments);
    unsigned flags;
    const char *event; /* that follows its response, or NULL */
} handlers[] = {
    {"initialize", initialize, 0, "initialized"},
    {"launch", launching_launch, 0, NULL},
    {"attach", launching_launch, 0, NULL},
    {"configurationDone", finish_configuration, 0, NULL},
    {"terminate", terminate, 0, "terminated"},
    {"disconnect", disconnect, 0, NULL},
    {"setBreakpoints", breaking_set_lines, IS_LIGHT, NULL},
    {"setFunctionBreakpoints", breaking_set_functions, IS_LIGHT, NULL},
    {"setInstructionBreakpoints", breaking_set_instructions, IS_LIGHT, NULL},
    {"setDataBreakpoints", breaking_set_data, IS_LIGHT, NULL},
    {"setExceptionBreakpoints", breaking_set_exceptions, IS_LIGHT, NULL},
    {"dataBreakpointInfo", breaking_describe_data, NEEDS_SESSION, NULL},
    {"continue", running_continue, NEEDS_SESSION, NULL},
    {"reverseContinue", running_reverse_continue, NEEDS_SESSION, NULL},
    {"next", running_next, NEEDS_SESSION, NULL},
    {"stepIn", running_step_in, NEEDS_SESSION, NULL},
    {"stepOut", running_step_out, NEEDS_SESSION, NULL},
    {"stepBack", running_step_back, NEEDS_SESSION, NULL},
    {"pause", running_pause, 0, NULL},
    {"exceptionInfo", running_describe_exception, NEEDS_SESSION, NULL},
    {"threads", inspection_threads, IS_LIGHT, NULL},
    {"stackTrace", inspection_stack_trace, NEEDS_SESSION, NULL},
    {"scopes", inspection_scopes, NEEDS_SESSION, NULL},
    {"variables", inspection_variables, NEEDS_SESSION, NULL},
    {"evaluate", console_evaluate, NEEDS_SESSION, NULL},
    {"readMemory", machine_read_memory, NEEDS_SESSION, NULL},
    {"disassemble", machine_disassemble, NEEDS_SESSION, NULL},
    {"source", refuse_source, 0, NULL},
    {"setVariable", refuse_change, 0, NULL},
    {"setExpression", refuse_change, 0, NULL},
    {"writeMemory", refuse_change, 0, NULL},
};

static const struct handler *find_handler(const json_t *request) {
    for (size_t index = 0; index < COUNT_OF(handlers); index++) {
        if (field_is(request, "command", handlers[index].command)) {
            return &handlers[index];
        }
    }
    return NULL;
}

static void serve(struct adapter *adapter, json_t *request) {
    const struct handler *handler = find_handler(request);
    json_t *body = NULL;
    if (handler == NULL) {
        failure_note("Reprise does not support the request `%.100s`", field_text(request, "command"));
    } else if ((handler->flags & NEEDS_SESSION) && adapter->session == NULL) {
        failure_note("no trace is open; send `launch` first");
    } else {
        body = handler->handle(adapter, json_object_get(request, "arguments"));
    }
    const char *event = body != NULL ? handler->event : NULL;
    output_flush(&adapter->output);
    wire_respond(&adapter->wire, request, body);
    if (event != NULL) {
        wire_event(&adapter->wire, event, json_object());
    }
    json_decref(request);
}

static bool has_light_requests(struct adapter *adapter) {
    const struct handler *handler =
        adapter->wire.requests.count > 0 ? find_handler(adapter->wire.requests.items[0]) : NULL;
    return handler != NULL && (handler->flags & IS_LIGHT);
}

static void serve_light_requests(struct adapter *adapter) {
    while (has_light_requests(adapter)) {
        serve(adapter, wire_take(&adapter->wire, 0));
    }
}

static void serve_pause(struct adapter *adapter) {
    for (size_t index = adapter->wire.requests.count; index-- > 0;) {
        if (field_is(adapter->wire.requests.items[index], "command", "pause")) {
            serve(adapter, wire_take(&adapter->wire, index));
        }
    }
}

static void say(void *wire, const char *message) {
    wire_say(wire, "reprise: %s", message);
}

int dap_serve(const struct dap_options *options) {
    struct adapter adapter = {.output.wire = &adapter.wire,
                              .languages = languages,
                              .interpreted = &python_interpreted,
                              .options = options,
                              .first_line = 1,
                              .first_column = 1,
                              .has_light_requests = has_light_requests,
                              .serve_light_requests = serve_light_requests,
                              .serve_pause = serve_pause};
    if (!wire_open(&adapter.wire)) {
        return failure_report(EX_IOERR);
    }
    report_divert(say, &adapter.wire);
    while (!adapter.is_over && (adapter.wire.requests.count > 0 || !adapter.wire.is_closed)) {
        if (adapter.wire.requests.count == 0) {
            wire_receive(&adapter.wire, true);
            continue;
        }
        serve(&adapter, wire_take(&adapter.wire, 0));
        if (adapter.errand != NULL) {
            running_do_errand(&adapter);
        }
    }
    launching_close(&adapter);
    report_divert(NULL, NULL);
    breaking_free(&adapter);
    json_decref(adapter.thrown);
    free(adapter.stacks.items);
    free(adapter.handles.items);
    free(adapter.output.held.items);
    wire_close(&adapter.wire);
    return 0;
}
