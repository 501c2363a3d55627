/* `ask stack`: every thread's frames and their variables, at one moment. */
#include "host/ask/engine/interpreted.h"
#include "host/ask/engine/rows.h"
#include "host/ask/engine/targets.h"
#include "host/ask/engine/verb.h"
#include "host/ask/python/ending.h"
#include "host/trace/thread_names.h"

#include <stdlib.h>

#define LONGEST_VALUE_IN_TEXT 160

static json_t *describe_interpreted(const struct visit *visit, const struct frame *frame) {
    struct named_objects objects = {0};
    json_t *variables = json_object();
    interpreter_variables(visit->interpreter, frame, &objects);
    VECTOR_EACH(variable, &objects) {
        char *value = interpreted_spelling(visit, variable->object);
        json_object_set_new(variables, text_make_printable(variable->name), json_text(value));
        free(value);
    }
    named_objects_free(&objects);
    return variables;
}

/* Of two with one name, the inner one comes first and stays. */
static json_t *describe_variables(const struct visit *visit, const struct frame *frame) {
    if (frame->activation != 0) {
        return describe_interpreted(visit, frame);
    }
    const struct program *program = session_program(visit->session);
    const struct scope scope = scope_of_frame(visit->inquiry->modules, program->mappings, frame);
    struct named_bindings bindings = bindings_of_variables(&scope, true);
    struct byte_buffer value = {0};
    json_t *variables = json_object();
    VECTOR_EACH(variable, &bindings) {
        json_t *name = json_text(variable->name);
        value.count = 0;
        binding_print(variable->binding, program, frame, &value);
        VECTOR_PUSH(&value, 0);
        if (json_object_get(variables, json_string_value(name)) == NULL) {
            json_object_set_new(variables, json_string_value(name), json_text((char *)value.items));
        }
        json_decref(name);
        binding_free(variable->binding);
    }
    free(value.items);
    free(bindings.items);
    return variables;
}

static void add_frame_text(const struct visit *visit, const struct frame *frame, size_t number,
                           struct byte_buffer *text) {
    byte_buffer_format(text, "  #%-3zu", number);
    rows_add_frame_text(text, frame);
    byte_buffer_append_text(text, frame->is_tail_caller ? " (left by a tail call)\n" : "\n");
    if ((frame->code.module == NULL && frame->activation == 0) ||
        (interpreted_is_of_system(frame) && !visit->inquiry->question->wants_system)) {
        return;
    }
    json_t *variables = describe_variables(visit, frame);
    const char *name;
    json_t *value;
    json_object_foreach(variables, name, value) {
        char *line = heap_format("        %s = %.*s%s", name, LONGEST_VALUE_IN_TEXT, json_string_value(value),
                                 json_string_length(value) > LONGEST_VALUE_IN_TEXT ? "..." : "");
        rows_add_printable(text, line);
        VECTOR_PUSH(text, '\n');
        free(line);
    }
    json_decref(variables);
}

static void print_thread(const struct visit *visit, uint32_t tid, const char *name,
                         const struct frames *frames) {
    struct byte_buffer text = {0};
    char *heading = text_make_printable(heap_format("thread %u %s", tid, name));
    VECTOR_PUSH(&text, '\n');
    rows_add_coloured(visit->inquiry, &text, COLOUR_BOLD, heading);
    VECTOR_PUSH(&text, '\n');
    VECTOR_EACH(frame, frames) {
        add_frame_text(visit, frame, (size_t)(frame - frames->items), &text);
    }
    fwrite(text.items, 1, text.count, visit->inquiry->out);
    free(heading);
    free(text.items);
}

static json_t *describe_thread(const struct visit *visit, uint32_t tid, const char *name,
                               const struct frames *frames) {
    json_t *stack = json_array();
    VECTOR_EACH(frame, frames) {
        json_t *described = rows_json_frame(frame);
        json_object_set_new(described, "variables", describe_variables(visit, frame));
        json_array_append_new(stack, described);
    }
    return json_pack("{sI so so}", "tid", (json_int_t)tid, "name", json_text(name), "frames", stack);
}

/* `threads` is NULL for text. */
static void add_thread(const struct visit *visit, const struct thread_view *thread, json_t *threads) {
    struct inquiry *inquiry = visit->inquiry;
    const uint64_t most = inquiry->question->limit != 0 ? inquiry->question->limit : MOST_FRAMES_SHOWN;
    const struct moment moment = session_moment(visit->session);
    const char *name = trace_thread_name(inquiry->trace, moment.pid, thread->tid, moment.event);
    struct frames frames = {0};
    interpreted_unwind(visit, thread, most, &frames);
    if (frames.is_cut && inquiry->question->limit == 0) {
        inquiry_note(inquiry, "thread %u has more than the %lu frames that are shown; raise --limit",
                     thread->tid, most);
    }
    VECTOR_EACH(frame, &frames) {
        if (frame->code.module != NULL && !module_is_of_system(frame->code.module) &&
            !module_has_debug_information(frame->code.module)) {
            targets_note_missing(inquiry, frame->code.module, "its frames have no lines or variables");
        }
    }
    if (threads != NULL) {
        json_array_append_new(threads, describe_thread(visit, thread->tid, name, &frames));
    } else {
        print_thread(visit, thread->tid, name, &frames);
    }
    free(frames.items);
}

static void show(const struct visit *visit) {
    struct inquiry *inquiry = visit->inquiry;
    const struct moment_name moment = moment_name_of(session_moment(visit->session));
    json_t *threads = inquiry_is_json(inquiry) ? json_array() : NULL;
    if (threads == NULL) {
        char name[MOMENT_NAME_BYTES];
        moment_name_format(moment, name);
        fprintf(inquiry->out, "process %u at %s\n", moment.pid, name);
    }
    add_thread(visit, &visit->thread, threads);
    struct thread_view other;
    for (size_t index = 0; inquiry->question->thread == 0 && session_thread_at(visit->session, index, &other);
         index++) {
        if (other.tid != visit->thread.tid) {
            add_thread(visit, &other, threads);
        }
    }
    if (threads != NULL) {
        inquiry_print_object(inquiry, json_pack("{so sI so}", "moment", rows_json_moment(moment), "pid",
                                                (json_int_t)moment.pid, "threads", threads));
    }
}

static void answer(struct inquiry *inquiry) {
    struct visit visit;
    if (python_visit_open(&visit, inquiry)) {
        show(&visit);
    }
    visit_close(&visit);
}

const struct verb stack_verb = {
    "stack", NULL, TAKES_PROCESS | TAKES_AT | TAKES_LIMIT | TAKES_SYSTEM | TAKES_NATIVE | TAKES_JSON, answer};
