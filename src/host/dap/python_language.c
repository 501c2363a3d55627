#include "host/dap/python_language.h"

#include "host/base/report.h"
#include "host/dap/native.h"
#include "host/dap/present.h"
#include "host/dap/python_following.h"
#include "host/dap/python_marks.h"
#include "host/dap/python_raises.h"
#include "host/dap/python_steps.h"
#include "host/dap/python_values.h"
#include "host/languages/python_expression.h"

#include <stdlib.h>
#include <string.h>

/* Whether the user has asked for the interpreter's own code, by a breakpoint or by stepping its instructions.
 */
static bool wants_machine(const struct adapter *adapter, const struct stack *stack) {
    VECTOR_EACH(placement, &adapter->placements) {
        if (placement->address == stack->thread.registers.value[RIP] &&
            placement->breakpoint->language != &python_language) {
            return true;
        }
    }
    return adapter->step.is_by_instruction && adapter->step.tid == stack->thread.tid;
}

static struct shown_frame show(const struct stack *stack, const struct frame *frame) {
    return (struct shown_frame){.language = &python_language,
                                .native = frame,
                                .tid = stack->thread.tid,
                                .name = frame->place->function,
                                .file = frame->place->file,
                                .line = frame->place->line,
                                .is_foreign = python_side_is_foreign(frame->place->file)};
}

/* The merged frames are copies, in the same order, so each native one that is kept finds its original. */
static void merge(struct adapter *adapter, struct stack *stack, const struct frames *merged) {
    const struct python *python = python_side_find(adapter);
    const struct shown_frame *natives = stack->shown.items;
    const size_t count = stack->shown.count;
    memset(&stack->shown, 0, sizeof stack->shown);
    size_t next = 0;
    if (natives->native->code.module == python->code.module && wants_machine(adapter, stack)) {
        VECTOR_PUSH(&stack->shown, natives[next++]);
    }
    VECTOR_EACH(frame, merged) {
        size_t index = next;
        while (frame->activation == 0 && index < count &&
               (natives[index].native->cfa != frame->cfa || natives[index].native->place != frame->place)) {
            index++;
        }
        if (frame->activation != 0) {
            VECTOR_PUSH(&stack->shown, show(stack, frame));
        } else if (index < count) {
            VECTOR_PUSH(&stack->shown, natives[index]);
            next = index + 1;
        }
    }
    free((void *)natives);
}

static void show_frames(struct adapter *adapter, struct stack *stack) {
    struct python *python = python_side_find(adapter);
    if (python == NULL) {
        return;
    }
    VECTOR_EACH(frame, &stack->shown) {
        frame->is_foreign |= !python_side_is_extension(python, frame->native->code.module);
    }
    if (python_side_frame(adapter, stack->thread.tid) == 0) {
        return;
    }
    const struct python_side *side = adapter->python;
    struct frames merged = stack->native;
    VECTOR_UNSHARE(&merged);
    interpreter_merge_frames(side->interpreter, &stack->thread.registers, false, MOST_FRAMES, &merged);
    present_keep(adapter, (struct handle){.object = merged.items, .release = free});
    if (merged.items->activation == side->shown.frame && python_side_is_now(adapter, side->shown.at)) {
        *merged.items = python_describe_frame(python, side->shown.frame, side->shown.unit);
    }
    stack->native.is_cut |= merged.is_cut;
    merge(adapter, stack, &merged);
}

/* A name that none of the user's Python is known to have is a native function's, if there is one. Within the
 * interpreter that goes only for its API, as its other names, such as `main`, are too common. */
static bool is_native_function(struct adapter *adapter, struct user_breakpoint *breakpoint) {
    struct user_breakpoint trial = {.kind = breakpoint->kind, .name = breakpoint->name};
    bool is_native = strstr(breakpoint->name, "::") != NULL;
    native_language.resolve(adapter, &trial);
    VECTOR_EACH(site, &trial.sites) {
        is_native |= !python_is_in(site->module) || strstr(breakpoint->name, "Py") != NULL;
    }
    free(trial.sites.items);
    return is_native;
}

static bool may_be_pythons(const struct user_breakpoint *breakpoint) {
    const char *extension = strrchr(basename(breakpoint->name), '.');
    switch (breakpoint->kind) {
    case BREAK_AT_LINE:
        return extension == NULL || strcmp(extension, ".py") == 0 || strcmp(extension, ".pyw") == 0;
    case BREAK_ON_THROW:
        return strcmp(breakpoint->name, "PyTraceBack_Here") == 0;
    default:
        return true;
    }
}

/* Code that has yet to be loaded, or has been freed, cannot be seen. So the breakpoint is taken on trust. */
static bool resolve(struct adapter *adapter, struct user_breakpoint *breakpoint) {
    if (!may_be_pythons(breakpoint) || !python_side_is_in_trace(adapter)) {
        return false;
    }
    if (breakpoint->kind != BREAK_ON_THROW && !python_marks_resolve(adapter, breakpoint) &&
        breakpoint->kind == BREAK_AT_FUNCTION && is_native_function(adapter, breakpoint)) {
        return false;
    }
    const char *condition = field_text(breakpoint->request, "condition");
    if (breakpoint->problem == NULL && condition != NULL && *condition != '\0' &&
        !python_expression_check(condition)) {
        breakpoint->problem = heap_format("%s", failure_text());
    }
    return true;
}

const struct language python_language = {.show_frames = show_frames,
                                         .resolve = resolve,
                                         .place = python_raises_place,
                                         .is_hit = python_raises_is_hit,
                                         .step = python_step,
                                         .list_scopes = python_list_scopes,
                                         .evaluate = python_show_value,
                                         .test = python_test,
                                         .locate = python_locate};

static bool is_present(struct adapter *adapter) {
    return python_side_find(adapter) != NULL;
}

static bool owns(struct adapter *adapter, struct module *module) {
    return adapter->python != NULL && adapter->python->interpreter != NULL &&
           !python_side_is_extension(interpreter_python(adapter->python->interpreter), module);
}

const struct interpreted python_interpreted = {.language = &python_language,
                                               .is_present = is_present,
                                               .owns = owns,
                                               .set_out = python_set_out,
                                               .lay_traps = python_lay_traps,
                                               .notice = python_notice,
                                               .describe_exception = python_raises_describe,
                                               .find_failure = python_raises_find_failure,
                                               .close = python_side_close};
