#include "host/dap/inspection.h"

#include <stdlib.h>

#include "host/dap/paths.h"
#include "host/dap/present.h"
#include "host/trace/thread_names.h"

static json_t *name_thread(const struct adapter *adapter, uint32_t tid) {
    const struct moment moment = session_moment(adapter->session);
    const char *name = trace_thread_name(adapter->trace, moment.pid, tid, moment.event);
    char *text = heap_format("%s %u", name != NULL ? name : "Thread", tid);
    json_t *value = json_text(text);
    free(text);
    return value;
}

json_t *inspection_threads(struct adapter *adapter, const json_t *arguments) {
    (void)arguments;
    json_t *threads = json_array();
    struct thread_view thread;
    for (size_t index = 0; adapter->session != NULL && session_thread_at(adapter->session, index, &thread);
         index++) {
        json_array_append_new(threads, json_pack("{sI so}", "id", (json_int_t)thread.tid, "name",
                                                 name_thread(adapter, thread.tid)));
    }
    return json_pack("{so}", "threads", threads);
}

static json_t *name_frame(const struct shown_frame *frame) {
    return frame->name != NULL ? json_text(frame->name) : wire_address(frame->native->address);
}

static json_t *describe_frame(const struct adapter *adapter, const struct shown_frame *frame, size_t id) {
    json_t *source = frame->file == NULL || frame->line == 0
                         ? NULL
                         : paths_source(adapter, frame->file, frame->is_foreign);
    return json_pack("{sI so so* sI si so* ss}", "id", (json_int_t)id, "name", name_frame(frame), "source",
                     source, "line", source == NULL ? 0 : (json_int_t)frame->line - 1 + adapter->first_line,
                     "column", source == NULL ? 0 : adapter->first_column, "instructionPointerReference",
                     frame->native->activation != 0 ? NULL : wire_address(frame->native->address),
                     "presentationHint", frame->is_foreign ? "subtle" : "normal");
}

json_t *inspection_stack_trace(struct adapter *adapter, const json_t *arguments) {
    struct stack *stack =
        present_stack(adapter, (uint32_t)field_number(arguments, "threadId", adapter->stop.tid));
    if (stack == NULL) {
        return NULL;
    }
    if (stack->first_id == 0) {
        stack->first_id = adapter->frame_ids + 1;
        adapter->frame_ids += stack->shown.count;
    }
    const size_t start = (size_t)field_number(arguments, "startFrame", 0);
    const size_t levels = (size_t)field_number(arguments, "levels", 0);
    json_t *frames = json_array();
    for (size_t index = start; index < stack->shown.count && (levels == 0 || index - start < levels);
         index++) {
        json_array_append_new(frames,
                              describe_frame(adapter, &stack->shown.items[index], stack->first_id + index));
    }
    if (stack->native.is_cut && start == 0) {
        wire_say(&adapter->wire, "Only the innermost %d frames of thread %u are shown.", MOST_FRAMES,
                 stack->thread.tid);
    }
    return json_pack("{so sI}", "stackFrames", frames, "totalFrames", (json_int_t)stack->shown.count);
}

json_t *inspection_scopes(struct adapter *adapter, const json_t *arguments) {
    const struct shown_frame *frame = present_frame(adapter, arguments);
    if (frame == NULL) {
        return NULL;
    }
    json_t *scopes = json_array();
    frame->language->list_scopes(adapter, frame, scopes);
    return json_pack("{so}", "scopes", scopes);
}

json_t *inspection_variables(struct adapter *adapter, const json_t *arguments) {
    struct handle handle;
    if (!present_handle(adapter, arguments, &handle)) {
        return NULL;
    }
    json_t *variables = json_array();
    handle.list(adapter, handle.object, arguments, variables);
    return json_pack("{so}", "variables", variables);
}

json_t *inspection_evaluate(struct adapter *adapter, const json_t *arguments, const char *text) {
    const struct shown_frame *frame = present_frame(adapter, arguments);
    json_t *variable = frame == NULL ? NULL : frame->language->evaluate(adapter, frame, text);
    if (variable != NULL) {
        json_object_set(variable, "result", json_object_get(variable, "value"));
        json_object_del(variable, "value");
        json_object_del(variable, "name");
        json_object_del(variable, "evaluateName");
    }
    return variable;
}
