#include "host/why/json.h"

#include "host/ask/engine/rows.h"
#include "host/base/names.h"

static json_t *describe_step(const struct step *step) {
    const struct frame *own = stack_own_frame(&step->stack);
    return json_pack("{so so sI sI so so}", "what", json_text(step->what), "moment",
                     rows_json_moment(step->moment), "pid", (json_int_t)step->moment.pid, "tid",
                     (json_int_t)step->tid, "frame", own != NULL ? rows_json_frame(own) : json_null(),
                     "stack", rows_json_stack(&step->stack));
}

static json_t *describe_failure(const struct explanation *explanation) {
    if (explanation->kind == FAILURE_NONE) {
        return json_null();
    }
    json_t *failure = json_pack(
        "{ss so so so so}", "kind", failure_kind_name(explanation->kind), "signal",
        rows_json_text(explanation->signal != 0 ? signal_name(explanation->signal) : NULL), "exit_code",
        explanation->exit_code != 0 ? json_integer(explanation->exit_code) : json_null(), "message",
        rows_json_text(explanation->message), "program", rows_json_text(explanation->program));
    json_object_update_new(failure, describe_step(&explanation->failure));
    return failure;
}

json_t *explanation_json(const struct explanation *explanation) {
    json_t *steps = json_array();
    VECTOR_EACH(step, &explanation->steps) {
        json_t *described = describe_step(step);
        json_object_set_new(described, "guilty", json_boolean(step->is_guilty));
        json_array_append_new(steps, described);
    }
    return json_pack("{so ss so so}", "failure", describe_failure(explanation), "cause",
                     cause_name(explanation->cause), "summary", rows_json_text(explanation->summary), "steps",
                     steps);
}
