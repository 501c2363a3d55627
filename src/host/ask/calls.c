/* `ask calls`: every call of a function, with its arguments and result. */
#include "host/ask/engine/call_tracker.h"
#include "host/ask/engine/pieces.h"
#include "host/ask/engine/readings.h"
#include "host/ask/engine/rows.h"
#include "host/ask/engine/verb.h"
#include "host/ask/python/questions.h"

#include <stdlib.h>
#include <string.h>

struct calls {
    struct targets targets;
    struct formulas formulas;
    struct byte_buffer row;
    uint64_t begun;
};

struct callee {
    const char *name;
    struct readings readings;
    struct binding *result;
    bool has_sought_result;
};

static void plan(struct walk *walk, struct tracked_function *function, struct point_plan *plan) {
    struct calls *calls = walk->context;
    struct callee *callee = function->data;
    const struct place *place = function->code.place;
    readings_plan(&callee->readings, walk, function->entry,
                  (struct readings_request){&calls->formulas, &calls->targets, place, true}, plan);
    point_plan_frames(plan, 2);
    if (!callee->has_sought_result) {
        const struct scope scope = point_scope(walk, function->entry, place);
        callee->result = binding_of_result(&scope);
        callee->has_sought_result = true;
    }
    if (!module_has_debug_information(function->entry->code.module)) {
        targets_note_missing(walk->inquiry, function->entry->code.module,
                             "arguments and inlined calls are left out");
    }
}

static void plan_return(struct walk *walk, struct tracked_function *function, struct point_plan *plan) {
    (void)walk;
    point_plan_value(plan, ((struct callee *)function->data)->result);
}

static void add_caller(struct walk *walk, const struct tracked_function *function,
                       const struct sighting *sighting, struct byte_buffer *row) {
    if (function->code.is_inlined) {
        const struct frame host = {.code = function->entry->code,
                                   .place = function->code.place->outer,
                                   .address = function->entry->address};
        rows_add_frame(walk->inquiry, row, &host);
        return;
    }
    const struct frames *frames = sighting_frames(walk, sighting);
    for (size_t index = 0; index + 1 < frames->count; index++) {
        if (frames->items[index].place->outer == NULL) {
            rows_add_frame(walk->inquiry, row, &frames->items[index + 1]);
            return;
        }
    }
    rows_add_either(walk->inquiry, row, "null", "outside");
}

static bool enter(struct walk *walk, struct tracked_call *call, const struct sighting *sighting) {
    struct calls *calls = walk->context;
    const struct inquiry *inquiry = walk->inquiry;
    const struct readings *readings = &((struct callee *)call->function->data)->readings;
    const uint64_t limit = inquiry->question->limit;
    if ((limit != 0 && calls->begun == limit) || !walk_is_in_range(walk) ||
        !readings_are_wanted(readings, sighting)) {
        return false;
    }
    struct byte_buffer *row = &calls->row;
    const size_t argument_count = readings->values.count - calls->formulas.values.count;
    rows_begin(inquiry, row, walk_position(walk));
    rows_add_either(inquiry, row, ",\"function\":", "");
    rows_add_string(inquiry, row, ((struct callee *)call->function->data)->name);
    rows_add_either(inquiry, row, ",\"arguments\":{", "(");
    readings_add(readings, 0, argument_count, inquiry, sighting, row);
    if (argument_count < readings->values.count) {
        rows_add_either(inquiry, row, "},\"values\":{", "; ");
        readings_add(readings, argument_count, readings->values.count, inquiry, sighting, row);
    }
    rows_add_either(inquiry, row, "},\"caller\":", ") from ");
    add_caller(walk, call->function, sighting, row);
    call->data[0] = row_queue_begin(&walk->queue, walk_position(walk)->next_event, row);
    calls->begun++;
    return true;
}

static void leave(struct walk *walk, const struct tracked_call *call, const struct sighting *sighting) {
    const struct inquiry *inquiry = walk->inquiry;
    const struct binding *result = ((struct callee *)call->function->data)->result;
    struct byte_buffer *row = &((struct calls *)walk->context)->row;
    row->count = 0;
    if (sighting == NULL) {
        rows_add_either(inquiry, row, ",\"result\":null,\"return_moment\":null}", ", never returned");
    } else if (result != NULL) {
        rows_add_either(inquiry, row, ",\"result\":", " = ");
        readings_add_value(result, inquiry, sighting, row);
    } else {
        rows_add_either(inquiry, row, ",\"result\":null", "");
    }
    if (sighting != NULL && inquiry_is_json(inquiry)) {
        byte_buffer_append_text(row, ",\"return_moment\":\"");
        rows_add_moment(row, walk_position(walk)->moment);
        byte_buffer_append_text(row, "\"}");
    }
    row_queue_end(&walk->queue, call->data[0], row);
}

static void close_callee(struct tracked_function *function) {
    struct callee *callee = function->data;
    readings_free(&callee->readings);
    if (callee->result != NULL) {
        binding_free(callee->result);
    }
    free(callee);
}

/* Whoever asks about `printf` should not be told of `__printf`. */
static const char *name_of(const struct code_point *point, const char *asked) {
    const char *name = point->place->function;
    return name == NULL || (strpbrk(asked, "*?[") == NULL && strchr(name, ':') == NULL &&
                            strchr(name, '<') == NULL && strncmp(asked, "_Z", 2) != 0)
               ? asked
               : name;
}

static void meet_code(void *context, struct code_group *group) {
    static const struct call_kind kind = {false, plan, plan_return, enter, leave, close_callee};
    struct walk *walk = context;
    const struct code_points points =
        targets_in(&((struct calls *)walk->context)->targets, walk_code_of(group).module);
    VECTOR_EACH(point, &points) {
        call_tracker_add(walk, group, point, &kind,
                         heap_copy(&(struct callee){.name = name_of(point, walk->inquiry->question->subject)},
                                   sizeof(struct callee)));
    }
    call_tracker_meet_code(walk, group);
}

static void answer(struct inquiry *inquiry) {
    struct calls calls = {0};
    inquiry->has_rows = true;
    if (!python_answer_calls(inquiry) && formulas_parse(&calls.formulas, inquiry) &&
        targets_find(&calls.targets, inquiry, inquiry->question->subject, false)) {
        pieces_walk(inquiry, &(struct walk_plan){.calls = {.meet_code = meet_code,
                                                           .hit = points_hit,
                                                           .end_thread = call_tracker_end_thread},
                                                 .splits = SPLITS_BY_FAMILY | SPLITS_BY_TIME,
                                                 .finish = call_tracker_close,
                                                 .context = &calls});
    }
    targets_free(&calls.targets);
    formulas_free(&calls.formulas);
    free(calls.row.items);
}

const struct verb calls_verb = {
    "calls", "FUNCTION", TAKES_ROWS | TAKES_CONDITION | TAKES_EXPRESSIONS | TAKES_NATIVE | TAKES_SYSTEM,
    answer};
