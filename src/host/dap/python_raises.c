#include "host/dap/python_raises.h"

#include "host/ask/python/ending.h"
#include "host/ask/python/tracer.h"
#include "host/dap/placements.h"
#include "host/dap/python_conditions.h"
#include "host/languages/python_bytecode.h"
#include "host/languages/python_exceptions.h"
#include "host/languages/python_repr.h"

#include <stdlib.h>
#include <string.h>

#define MOST_LINKS 4096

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

bool python_raises_find_failure(struct adapter *adapter, uint32_t pid, struct moment_name *moment) {
    const struct question question = {.wants_native = adapter->wants_native};
    struct inquiry inquiry;
    struct python_ending ending = {0};
    inquiry_open(&inquiry, adapter->trace, &question);
    const bool is_found =
        tracer_is_wanted(&inquiry) &&
        python_ending_find(&(struct visit){.inquiry = &inquiry}, pid, NULL, false, &ending) &&
        ending.in_own_frame.moment.pid != 0 && !ending.is_exit;
    inquiry_close(&inquiry);
    *moment = ending.in_own_frame.moment;
    return is_found;
}
