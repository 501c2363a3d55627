#include "host/dap/python_raises.h"

#include "host/dap/journey.h"
#include "host/dap/placements.h"
#include "host/dap/python_conditions.h"
#include "host/languages/python_bytecode.h"
#include "host/languages/python_exceptions.h"
#include "host/languages/python_repr.h"
#include "host/session/movement.h"

#include <stdlib.h>
#include <string.h>

#define MOST_LINKS 4096

/* The function in which a script begins, and the one that runs a module for -m. */
#define SCRIPT "<module>"
#define MODULE_RUNNER "_run_module_as_main"

void python_raises_place(struct adapter *adapter, struct user_breakpoint *breakpoint) {
    const struct python *python = python_side_find(adapter);
    if (python != NULL && breakpoint->kind == BREAK_ON_THROW) {
        struct byte_buffer conditions = {0};
        python_require_own_frame(adapter, 0, RDI, &conditions);
        placements_add(adapter, (struct placement){python_symbol(python, breakpoint->name), breakpoint, 0},
                       &conditions);
        free(conditions.items);
    }
}

static struct python_exception raised_in(struct adapter *adapter, uint32_t tid) {
    const uint64_t thread = python_side_thread(adapter, tid);
    return thread == 0 ? (struct python_exception){0} : python_raised_in(python_side_find(adapter), thread);
}

/* The frame object of the user's innermost frame in a traceback, or 0. */
static uint64_t innermost_own(struct adapter *adapter, uint64_t traceback) {
    const struct python *python = python_side_find(adapter);
    uint64_t found = 0;
    for (unsigned count = 0; python_kind_of(python, traceback) == PYTHON_OTHER && count < MOST_LINKS;
         count++) {
        const uint64_t object = python_traceback_head(python, traceback);
        found =
            python_side_frame_is_foreign(adapter, python_frame_of_object(python, object)) ? found : object;
        traceback = python_traceback_rest(python, traceback);
    }
    return found;
}

/* It stops in the first of the user's frames that it reaches, and again where the user raises it anew. */
bool python_raises_is_hit(struct adapter *adapter, const struct user_breakpoint *breakpoint, uint32_t tid) {
    if (breakpoint->kind != BREAK_ON_THROW) {
        return true;
    }
    const uint64_t frame = python_side_frame(adapter, tid);
    if (frame == 0 || python_side_frame_is_foreign(adapter, frame)) {
        return false;
    }
    struct python *python = python_side_find(adapter);
    const uint64_t instruction = python_describe_frame(python, frame, PYTHON_STORED_UNIT).address;
    const struct python_exception raised = raised_in(adapter, tid);
    const bool ends_iteration =
        raised.type == python_word(python, python_symbol(python, "PyExc_StopAsyncIteration")) ||
        raised.type == python_word(python, python_symbol(python, "PyExc_GeneratorExit"));
    return python_role_at(python, frame, instruction) == ROLE_RAISE ||
           (!ends_iteration && innermost_own(adapter, raised.traceback) == 0);
}

json_t *python_raises_describe(struct adapter *adapter, uint32_t tid) {
    const struct python *python = python_side_find(adapter);
    const struct python_exception raised = raised_in(adapter, tid);
    if (raised.type == 0) {
        return NULL;
    }
    char *type = python_type_name(python, raised.type, false);
    char *message = python_exception_message(python, raised.type, raised.value);
    json_t *body = json_pack("{so so}", "exceptionId", json_text(type), "description", json_text(message));
    free(type);
    free(message);
    return body;
}

static bool is_outermost(struct adapter *adapter, uint32_t tid) {
    struct python *python = python_side_find(adapter);
    const uint64_t frame = python_side_frame(adapter, tid);
    if (frame == 0 || python_frame_caller(python, frame) != 0) {
        return false;
    }
    const char *name = python_describe_frame(python, frame, PYTHON_STORED_UNIT).place->function;
    return name != NULL && (strcmp(name, SCRIPT) == 0 || strcmp(name, MODULE_RUNNER) == 0);
}

/* To where a frame object was last added to a traceback; or if that is 0, the main thread's outermost. */
static struct stop go_back_to_traceback(struct adapter *adapter, uint64_t object) {
    const uint32_t tid = session_moment(adapter->session).pid;
    struct trap_set traps = {.passed_signals = UINT64_MAX};
    struct byte_buffer conditions = {0};
    if (object != 0) {
        python_require_argument(object, &conditions);
    } else {
        python_require_function(python_side_find(adapter), SCRIPT, &conditions);
        python_require_function(python_side_find(adapter), MODULE_RUNNER, &conditions);
    }
    trap_set_add_breakpoint(&traps,
                            (struct breakpoint){python_symbol(python_side_find(adapter), "PyTraceBack_Here"),
                                                conditions.items, conditions.count},
                            0);
    free(conditions.items);
    struct stop stop;
    do {
        stop = journey_conclude(
            adapter, session_move(adapter->session, &traps, (struct movement){.is_reverse = true}), true);
    } while (stop.kind == STOP_ARRIVED &&
             !(object != 0 ? python_side_register(adapter, stop.tid, RDI) == object
                           : stop.tid == tid && is_outermost(adapter, tid)));
    trap_set_clear(&traps);
    return stop;
}

/* A status of 1 from an interpreter that has shut down in order is an uncaught exception, or a SystemExit. */
struct stop python_raises_go_to_uncaught(struct adapter *adapter) {
    const struct moment end = session_moment(adapter->session);
    if (session_exit_status(adapter->session) != 1 || python_side_thread(adapter, end.pid) != 0) {
        return adapter->stop;
    }
    struct stop stop = go_back_to_traceback(adapter, 0);
    const struct python_exception raised = raised_in(adapter, stop.tid);
    const struct python *python = python_side_find(adapter);
    if (stop.kind == STOP_ARRIVED &&
        raised.type != python_word(python, python_symbol(python, "PyExc_SystemExit"))) {
        const uint64_t object = innermost_own(adapter, raised.traceback);
        const bool is_there = object == 0 || object == python_side_register(adapter, stop.tid, RDI);
        stop = is_there ? stop : go_back_to_traceback(adapter, object);
        if (stop.kind == STOP_ARRIVED) {
            return (struct stop){.kind = STOP_UNCAUGHT, .tid = stop.tid};
        }
    }
    stop = journey_to_time(adapter, adapter->stop.tid, end.time);
    return stop.kind == STOP_ARRIVED ? adapter->stop : stop;
}
