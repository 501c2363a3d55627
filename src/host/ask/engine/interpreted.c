#include "host/ask/engine/interpreted.h"

#include "host/base/report.h"

#include <stdlib.h>

/* Native frames that are unwound for each that is shown, as most are the interpreter's. */
#define NATIVE_FOR_EACH 8

void interpreted_open(struct visit *visit) {
    struct inquiry *inquiry = visit->inquiry;
    bool is_unknown = false;
    interpreter_close(visit->interpreter);
    visit->interpreter =
        inquiry->question->wants_native
            ? NULL
            : interpreter_open(inquiry->modules, session_program(visit->session), &is_unknown);
    if (is_unknown) {
        inquiry_note(inquiry, "%s", failure_text());
    }
    if (visit->interpreter != NULL) {
        interpreted_unwind(visit, &visit->thread, MOST_FRAMES_SHOWN, &visit->frames);
    }
}

void interpreted_unwind(const struct visit *visit, const struct thread_view *thread, size_t most,
                        struct frames *frames) {
    const size_t native =
        visit->interpreter == NULL ? most : (min_u64(most, UINT32_MAX) + MOST_FRAMES_SHOWN) * NATIVE_FOR_EACH;
    frames_unwind(visit->inquiry->modules, session_program(visit->session), &thread->registers,
                  &thread->xstate, native, frames);
    if (visit->interpreter != NULL) {
        interpreter_merge_frames(visit->interpreter, &thread->registers,
                                 visit->inquiry->question->wants_system, most, frames);
    }
}

bool interpreted_is_of_system(const struct frame *frame) {
    return frame->activation != 0
               ? frame->place->file == NULL || interpreter_file_is_of_system(frame->place->file)
               : frame->code.module == NULL || module_is_of_system(frame->code.module);
}

static bool has_native_meaning(const struct visit *visit, const struct frame *frame, const char *text) {
    struct expression *expression =
        frame->place->file != NULL && !interpreted_is_of_system(frame) ? expression_parse(text) : NULL;
    if (expression == NULL) {
        return false;
    }
    const struct scope scope =
        scope_of_frame(visit->inquiry->modules, session_program(visit->session)->mappings, frame);
    struct binding *binding = binding_of_expression(expression, &scope);
    const bool has_meaning = binding != NULL;
    if (has_meaning) {
        binding_free(binding);
    }
    expression_free(expression);
    return has_meaning;
}

bool interpreted_evaluate(const struct visit *visit, const char *text, const struct frame **frame,
                          struct language_object *result) {
    const struct frame *first = visit->interpreter != NULL && *text != '$' ? visit_frame(visit) : NULL;
    const size_t count = first == NULL ? 0 : visit->inquiry->question->has_frame ? 1 : visit->frames.count;
    char *error = NULL;
    for (size_t tried = 0; tried < 2 * count; tried++) {
        *frame = first + (tried < count ? tried : tried - count);
        if (interpreted_is_of_system(*frame) == (tried < count)) {
            continue;
        }
        const bool is_interpreted = (*frame)->activation != 0;
        if (is_interpreted ? interpreter_evaluate(visit->interpreter, *frame, text, result)
                           : has_native_meaning(visit, *frame, text)) {
            free(error);
            return is_interpreted;
        }
        error = error == NULL && is_interpreted ? heap_format("%s", failure_text()) : error;
    }
    if (error != NULL) {
        failure_note("%s", error);
        inquiry_fail(visit->inquiry, INQUIRY_BAD_QUESTION);
    }
    free(error);
    return false;
}

char *interpreted_spelling(const struct visit *visit, struct language_object object) {
    struct byte_buffer text = {0};
    interpreter_print(visit->interpreter, object, &text);
    VECTOR_PUSH(&text, 0);
    return (char *)text.items;
}
