/* `ask print`: one value, at one moment. */
#include "host/ask/engine/interpreted.h"
#include "host/ask/engine/rows.h"
#include "host/ask/engine/verb.h"
#include "host/ask/python/ending.h"

#include <stdlib.h>

static void show(const struct visit *visit, const struct frame *frame, const char *value, const char *type) {
    if (inquiry_is_json(visit->inquiry)) {
        inquiry_print_object(visit->inquiry,
                             json_pack("{so so so sI}", "value", json_text(value), "type", json_text(type),
                                       "moment",
                                       rows_json_moment(moment_name_of(session_moment(visit->session))),
                                       "frame", (json_int_t)(frame - visit->frames.items)));
    } else {
        fprintf(visit->inquiry->out, "%s\n", value);
    }
}

static void print_native(const struct visit *visit, const char *text) {
    const struct frame *frame;
    struct binding *binding = visit_bind(visit, text, &frame);
    if (binding != NULL) {
        struct byte_buffer value = {0};
        binding_print(binding, session_program(visit->session), frame, &value);
        VECTOR_PUSH(&value, 0);
        show(visit, frame, (char *)value.items, binding_type_name(binding));
        free(value.items);
        binding_free(binding);
    }
}

static void print(struct visit *visit, const char *text) {
    const struct frame *frame;
    struct language_object object;
    if (interpreted_evaluate(visit, text, &frame, &object)) {
        char *value = interpreted_spelling(visit, object);
        char *type = interpreter_type_name(visit->interpreter, object);
        show(visit, frame, value, type);
        free(value);
        free(type);
    } else if (!inquiry_has_failed(visit->inquiry)) {
        print_native(visit, text);
    }
}

static void answer(struct inquiry *inquiry) {
    struct visit visit;
    if (python_visit_open(&visit, inquiry)) {
        print(&visit, inquiry->question->subject);
    }
    visit_close(&visit);
}

const struct verb print_verb = {
    "print", "EXPRESSION", TAKES_PROCESS | TAKES_AT | TAKES_FRAME | TAKES_SYSTEM | TAKES_NATIVE | TAKES_JSON,
    answer};
