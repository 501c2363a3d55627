#include "host/ask/python/subject.h"

#include "host/ask/engine/rows.h"
#include "host/ask/engine/targets.h"
#include "host/base/path.h"
#include "host/base/report.h"
#include "host/base/suggest.h"
#include "host/languages/interpreter.h"
#include "host/languages/python_expression.h"
#include "host/languages/python_repr.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_SUGGESTION 256
#define USUAL_VALUE_BYTES 256

/* What one walk has learnt. */
struct finding {
    bool is_found;
    bool has_file;
    uint32_t next_line;
    char nearest[LONGEST_SUGGESTION];
};

/* The pattern may leave out what comes before any separator. */
static bool matches_tail(const char *pattern, const char *text, char separator) {
    for (; text != NULL; text = strchr(text, separator) != NULL ? strchr(text, separator) + 1 : NULL) {
        if (fnmatch(pattern, text, 0) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_glob(const char *pattern) {
    return pattern != NULL && strpbrk(pattern, "*?[") != NULL;
}

/* A module that is built into the interpreter calls its file <frozen a.b>. */
static bool is_in_file(const struct python_subject *subject, const char *file) {
    static const char frozen[] = "<frozen ";
    if (subject->file == NULL) {
        return subject->wants_system || !is_glob(subject->function) || !interpreter_file_is_of_system(file);
    }
    if (strncmp(file, frozen, strlen(frozen)) != 0) {
        return strcmp(subject->file, file) == 0 || matches_tail(subject->file, file, '/');
    }
    char *path = heap_format("%.*s.py", (int)strcspn(file + strlen(frozen), ">"), file + strlen(frozen));
    for (char *dot = strchr(path, '.'); dot != strrchr(path, '.'); dot = strchr(dot, '.')) {
        *dot = '/';
    }
    const bool is_match = matches_tail(subject->file, path, '/');
    free(path);
    return is_match;
}

static void consider_name(struct python_subject *subject, const char *name) {
    struct suggestion suggestion = {.typed = subject->function};
    if (subject->nearest != NULL) {
        suggestion_consider(&suggestion, subject->nearest);
    }
    suggestion_consider(&suggestion, strchr(subject->function, '.') == NULL && strchr(name, '.') != NULL
                                         ? strrchr(name, '.') + 1
                                         : name);
    if (suggestion.best != NULL && suggestion.best != subject->nearest) {
        free(subject->nearest);
        subject->nearest = heap_format("%s", suggestion.best);
    }
}

static void consider_line(struct python_subject *subject, uint32_t line) {
    if (line > subject->line && (subject->next_line == 0 || line < subject->next_line)) {
        subject->next_line = line;
    }
}

static bool is_subject(struct tracer *tracer, struct python_code *code) {
    struct python_subject *subject = tracer->context;
    bool is_match = subject->function != NULL && matches_tail(subject->function, code->name, '.');
    if (subject->function == NULL) {
        python_code_read_lines(tracer->python, code);
        for (uint32_t unit = 0; unit < code->unit_count; unit++) {
            is_match |= code->lines[unit] == subject->line;
            consider_line(subject, code->lines[unit]);
        }
    } else if (!subject->is_found) {
        consider_name(subject, code->name);
    }
    subject->is_found |= is_match;
    return is_match;
}

static void look_at_inner(void *tracer, struct python_code *code) {
    is_subject(tracer, code);
}

/* A function that never runs is no mistake, so a module is searched for what it defines. */
bool python_subject_meet(struct tracer *tracer, struct traced_code *code) {
    struct python_subject *subject = tracer->context;
    if (!is_in_file(subject, code->code.file)) {
        return false;
    }
    subject->has_file = true;
    if (!subject->is_found && strcmp(code->code.name, "<module>") == 0 &&
        (subject->file != NULL || subject->wants_system || !interpreter_file_is_of_system(code->code.file))) {
        python_each_inner_code(tracer->python, &code->code, look_at_inner, tracer);
    }
    return is_subject(tracer, &code->code);
}

void python_subject_finish(struct tracer *tracer) {
    const struct python_subject *subject = tracer->context;
    struct finding finding = {subject->is_found, subject->has_file, subject->next_line, ""};
    snprintf(finding.nearest, sizeof finding.nearest, "%s", subject->nearest != NULL ? subject->nearest : "");
    tracer_send_part(tracer, &finding, sizeof finding);
}

static void take_finding(void *context, const void *bytes, size_t size) {
    struct python_subject *subject = context;
    const struct finding *finding = bytes;
    (void)size;
    subject->is_found |= finding->is_found;
    subject->has_file |= finding->has_file;
    consider_line(subject, finding->next_line);
    if (*finding->nearest != 0) {
        consider_name(subject, finding->nearest);
    }
}

/* Returns false for what only C or C++ would spell so. */
static bool parse(struct python_subject *subject, const char *text, bool may_be_line) {
    const char *colon = strrchr(text, ':');
    subject->function = colon != NULL ? colon + 1 : text;
    if (colon == NULL) {
        return true;
    }
    subject->file = heap_format("%.*s", (int)(colon - text), text);
    if (may_be_line && colon[1] != 0 && colon[1 + strspn(colon + 1, "0123456789")] == 0) {
        subject->line = (uint32_t)min_u64(strtoul(colon + 1, NULL, 10), UINT32_MAX);
        subject->function = subject->line != 0 ? NULL : subject->function;
    }
    const char *name = path_last_component(subject->file);
    const char *extension = strrchr(name, '.');
    return strchr(name, ':') == NULL && (extension == NULL || strcmp(extension, ".py") == 0);
}

/* With `is_thorough`, debug information may have a name that no symbol does. */
static bool may_be_native(const struct inquiry *inquiry, bool is_thorough) {
    struct module_list modules = targets_modules(inquiry);
    bool may = false;
    VECTOR_EACH(module, &modules) {
        may = may || lookup_has_symbol(*module, inquiry->question->subject) ||
              (is_thorough && !module_is_of_system(*module) && module_has_debug_information(*module));
    }
    free(modules.items);
    return may;
}

static void refuse(struct inquiry *inquiry, const struct python_subject *subject) {
    if (subject->file != NULL && !subject->has_file) {
        failure_note("no Python file %s ran; `reprise ask coverage` lists those that did", subject->file);
    } else if (subject->function == NULL && subject->next_line != 0) {
        failure_note("line %u of %s has no code; the next that has is %u", subject->line, subject->file,
                     subject->next_line);
    } else if (subject->function == NULL) {
        failure_note("%s has no code at or after line %u", subject->file, subject->line);
    } else if (subject->nearest != NULL) {
        failure_note("there is no Python function '%s'; did you mean %s?", subject->function,
                     subject->nearest);
    } else {
        failure_note("no function '%s' is in the program's Python, or ran in a library's; try a glob, with "
                     "--system for libraries",
                     subject->function);
    }
    inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
}

static bool has_python_expressions(const struct question *question) {
    bool has = question->condition == NULL || python_expression_check(question->condition);
    VECTOR_EACH(expression, &question->expressions) {
        has = has && python_expression_check(*expression);
    }
    return has;
}

bool python_check_expressions(struct inquiry *inquiry) {
    return has_python_expressions(inquiry->question) || inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
}

static bool answer(struct inquiry *inquiry, const struct tracing *tracing, struct python_subject *subject) {
    const bool may_be_c = subject->file == NULL;
    if (may_be_c && !has_python_expressions(inquiry->question) && may_be_native(inquiry, false)) {
        return false;
    }
    if (!python_check_expressions(inquiry)) {
        return true;
    }
    const bool has_followed = tracer_run(inquiry, tracing, subject, take_finding);
    const struct question *question = inquiry->question;
    if (subject->is_found || inquiry->is_over) {
        return true;
    }
    if (may_be_c && (!has_followed || may_be_native(inquiry, subject->nearest == NULL))) {
        return false;
    }
    if (question->to.pid == 0) {
        refuse(inquiry, subject);
    }
    return true;
}

bool python_subject_answer(struct inquiry *inquiry, const struct tracing *tracing, bool may_be_line) {
    struct python_subject subject = {.wants_system = inquiry->question->wants_system};
    const bool is_answered = parse(&subject, inquiry->question->subject, may_be_line) &&
                             tracer_is_wanted(inquiry) && answer(inquiry, tracing, &subject);
    free(subject.file);
    free(subject.nearest);
    free(subject.row.items);
    return is_answered;
}

void python_plan_expressions(const struct tracer *tracer, struct recipe *recipe) {
    const struct question *question = tracer->walk->inquiry->question;
    if (question->condition != NULL) {
        recipe_add_expression(recipe, question->condition);
    }
    VECTOR_EACH(expression, &question->expressions) {
        recipe_add_expression(recipe, *expression);
    }
}

bool python_wants_row(struct tracer *tracer, uint64_t frame) {
    const char *condition = tracer->walk->inquiry->question->condition;
    struct language_object value;
    return tracer_is_in_range(tracer) &&
           (condition == NULL || (python_evaluate(tracer->python, frame, condition, &value) &&
                                  python_is_true(tracer->python, value)));
}

void python_add_value(const struct tracer *tracer, struct language_object object, struct byte_buffer *row) {
    if (!inquiry_is_json(tracer->walk->inquiry)) {
        python_repr(tracer->python, object, row);
        return;
    }
    struct byte_buffer text = {0};
    VECTOR_RESERVE(&text, USUAL_VALUE_BYTES);
    python_repr(tracer->python, object, &text);
    rows_add_value(tracer->walk->inquiry, row, &text);
    free(text.items);
}

void python_add_named(const struct tracer *tracer, bool is_first, const char *name, const char *equals,
                      struct byte_buffer *row) {
    const struct inquiry *inquiry = tracer->walk->inquiry;
    if (!is_first) {
        rows_add_either(inquiry, row, ",", ", ");
    }
    rows_add_string(inquiry, row, name);
    rows_add_either(inquiry, row, ":", equals);
}

void python_add_expressions(struct tracer *tracer, uint64_t frame, struct byte_buffer *row) {
    const struct inquiry *inquiry = tracer->walk->inquiry;
    VECTOR_EACH(expression, &inquiry->question->expressions) {
        struct language_object value;
        python_add_named(tracer, expression == inquiry->question->expressions.items, *expression, " = ", row);
        if (python_evaluate(tracer->python, frame, *expression, &value)) {
            python_add_value(tracer, value, row);
        } else {
            char *error = heap_format("<error: %s>", failure_text());
            rows_add_string(inquiry, row, error);
            free(error);
        }
    }
}
