#include "host/ask/engine/readings.h"

#include "host/ask/engine/rows.h"
#include "host/base/report.h"

#include <stdlib.h>

bool formulas_parse(struct formulas *formulas, struct inquiry *inquiry) {
    const struct question *question = inquiry->question;
    *formulas = (struct formulas){0};
    VECTOR_EACH(text, &question->expressions) {
        struct expression *expression = expression_parse(*text);
        if (expression == NULL) {
            return inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
        }
        VECTOR_PUSH(&formulas->values, expression);
    }
    return question->condition == NULL ||
           (formulas->condition = expression_parse(question->condition)) != NULL ||
           inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
}

void formulas_free(struct formulas *formulas) {
    VECTOR_EACH(expression, &formulas->values) {
        expression_free(*expression);
    }
    if (formulas->condition != NULL) {
        expression_free(formulas->condition);
    }
    free(formulas->values.items);
}

void readings_free(struct readings *readings) {
    VECTOR_EACH(reading, &readings->values) {
        if (reading->binding != NULL) {
            binding_free(reading->binding);
        }
        free(reading->label.items);
        free(reading->error);
    }
    if (readings->condition != NULL) {
        binding_free(readings->condition);
    }
    free(readings->values.items);
    *readings = (struct readings){0};
}

static bool means_something_elsewhere(const struct expression *expression, struct scope scope,
                                      const struct targets *targets) {
    const struct code_points points = targets_in(targets, scope.code.module);
    VECTOR_EACH(point, &points) {
        scope.offset = point->body;
        scope.place = point->place;
        struct binding *binding = binding_of_expression(expression, &scope);
        if (binding != NULL) {
            binding_free(binding);
            return true;
        }
    }
    return targets->found.count > 1;
}

/* On failure it sets *error, for the caller to free. */
static struct binding *bind(struct walk *walk, const struct expression *expression, const struct scope *scope,
                            const struct targets *targets, char **error) {
    struct binding *binding = binding_of_expression(expression, scope);
    if (binding != NULL) {
        return binding;
    }
    *error = text_make_printable(heap_format("%s", failure_text()));
    if (means_something_elsewhere(expression, *scope, targets)) {
        inquiry_note(walk->inquiry, "in %s: %s",
                     scope->place->function != NULL ? scope->place->function
                                                    : module_path(scope->code.module),
                     *error);
    } else {
        failure_note("%s", *error);
        walk_fail(walk, INQUIRY_BAD_QUESTION);
    }
    return NULL;
}

static void add_reading(struct readings *readings, const struct inquiry *inquiry, const char *name,
                        bool is_argument, struct reading reading) {
    rows_add_string(inquiry, &reading.label, name);
    rows_add_either(inquiry, &reading.label, ":", is_argument ? "=" : " = ");
    VECTOR_PUSH(&readings->values, reading);
}

void readings_plan(struct readings *readings, struct walk *walk, const struct point *point,
                   struct readings_request request, struct point_plan *plan) {
    struct inquiry *inquiry = walk->inquiry;
    const struct scope scope = point_scope(walk, point, request.place);
    readings_free(readings);
    struct named_bindings arguments =
        request.has_arguments ? bindings_of_variables(&scope, false) : (struct named_bindings){0};
    VECTOR_EACH(argument, &arguments) {
        add_reading(readings, inquiry, argument->name, true, (struct reading){.binding = argument->binding});
    }
    free(arguments.items);
    for (size_t index = 0; index < request.formulas->values.count; index++) {
        struct reading reading = {0};
        reading.binding =
            bind(walk, request.formulas->values.items[index], &scope, request.targets, &reading.error);
        add_reading(readings, inquiry, inquiry->question->expressions.items[index], false, reading);
    }
    if (request.formulas->condition != NULL) {
        char *error = NULL;
        readings->condition = bind(walk, request.formulas->condition, &scope, request.targets, &error);
        readings->is_never_wanted = readings->condition == NULL;
        free(error);
    }
    VECTOR_EACH(reading, &readings->values) {
        point_plan_value(plan, reading->binding);
    }
    point_plan_value(plan, readings->condition);
    plan->condition = readings->condition;
}

bool readings_are_wanted(const struct readings *readings, const struct sighting *sighting) {
    bool truth = false;
    return !readings->is_never_wanted &&
           (readings->condition == NULL ||
            (binding_truth(readings->condition, &sighting->program, &sighting->frame, &truth) && truth));
}

void readings_add_value(const struct binding *binding, const struct inquiry *inquiry,
                        const struct sighting *sighting, struct byte_buffer *row) {
    static struct byte_buffer value;
    value.count = 0;
    binding_print(binding, &sighting->program, &sighting->frame, &value);
    rows_add_value(inquiry, row, &value);
}

void readings_add(const struct readings *readings, size_t first, size_t end, const struct inquiry *inquiry,
                  const struct sighting *sighting, struct byte_buffer *row) {
    for (size_t index = first; index < end; index++) {
        const struct reading *reading = &readings->values.items[index];
        if (index > first) {
            rows_add_either(inquiry, row, ",", ", ");
        }
        byte_buffer_append(row, reading->label.items, reading->label.count);
        if (reading->binding != NULL) {
            readings_add_value(reading->binding, inquiry, sighting, row);
        } else {
            char *text = heap_format("<error: %s>", reading->error);
            rows_add_string(inquiry, row, text);
            free(text);
        }
    }
}
