/* `ask calls`, for Python. A generator's or coroutine's call lasts from its first step to its return. */
#include "host/ask/engine/rows.h"
#include "host/ask/python/questions.h"
#include "host/ask/python/subject.h"

#include <stdlib.h>

/* The call that a frame holds. */
struct open_call {
    uint64_t ticket;
    const struct traced_code *code; /* NULL once it has ended */
};

static void meet(struct tracer *tracer, struct traced_code *code) {
    if (python_subject_meet(tracer, code)) {
        tracer_mark_spots(tracer, code, SPOT_ENTRY | SPOT_RETURN, MARK_COLLECTED);
        tracer_mark_spots(tracer, code, SPOT_NEAR_ENTRY, MARK_LOGGED);
    }
}

/* As python_returned_constant, which is asked once for each unit. */
static uint64_t constant_of(struct tracer *tracer, struct traced_code *code, uint32_t unit) {
    if (code->data == NULL) {
        code->data = pool_allocate(&tracer->pool, code->code.unit_count * sizeof(uint64_t));
    }
    uint64_t *complement = (uint64_t *)code->data + unit;
    *complement =
        *complement != 0 ? *complement : ~python_returned_constant(tracer->python, &code->code, unit);
    return ~*complement;
}

static void plan(struct tracer *tracer, struct traced_code *code, uint32_t unit, struct recipe *recipe) {
    if ((code->spots[unit] & SPOT_ENTRY) != 0) {
        python_plan_expressions(tracer, recipe);
        recipe_add_caller(recipe);
        for (size_t index = 0; index < recipe->slots->argument_count; index++) {
            recipe_add_variable(recipe, &recipe->slots->items[index]);
        }
    }
    if ((code->spots[unit] & SPOT_RETURN) != 0) {
        recipe_add_result(recipe, constant_of(tracer, code, unit));
    }
}

/* An exception has passed over it, or it was abandoned. */
static void give_up(void *context, void *item) {
    struct tracer *tracer = context;
    struct open_call *call = item;
    struct byte_buffer *row = &((struct python_subject *)tracer->context)->row;
    if (call->code != NULL) {
        row->count = 0;
        rows_add_either(tracer->walk->inquiry, row, ",\"result\":null,\"return_moment\":null}",
                        ", never returned");
        row_queue_end(&tracer->walk->queue, call->ticket, row);
        call->code = NULL;
    }
}

static void add_arguments(struct tracer *tracer, const struct bytecode_hit *hit, struct byte_buffer *row) {
    const struct python_slots *slots = tracer_slots(tracer, hit->code);
    for (size_t index = 0, count = 0; index < slots->argument_count; index++) {
        const struct python_slot *slot = &slots->items[index];
        const struct language_object argument =
            python_object_in(tracer->python, python_slot_place(tracer->python, hit->frame, slot));
        if (slot->name != NULL && argument.address != 0) {
            python_add_named(tracer, count++ == 0, slot->name, "=", row);
            python_add_value(tracer, argument, row);
        }
    }
}

static void enter(struct tracer *tracer, const struct bytecode_hit *hit, struct open_call *call) {
    struct python_subject *subject = tracer->context;
    struct walk *walk = tracer->walk;
    const struct inquiry *inquiry = walk->inquiry;
    struct byte_buffer *row = &subject->row;
    /* Even without a row, since calls from there are live until it has been described. */
    const uint64_t caller = python_frame_caller(tracer->python, hit->frame);
    const struct frame described = tracer_describe(tracer, caller, PYTHON_STORED_UNIT);
    if ((inquiry->question->limit != 0 && subject->row_count == inquiry->question->limit) ||
        !python_wants_row(tracer, hit->frame)) {
        return;
    }
    rows_begin(inquiry, row, walk_position(walk));
    rows_add_either(inquiry, row, ",\"function\":", "");
    rows_add_string(inquiry, row, hit->code->code.name);
    rows_add_either(inquiry, row, ",\"arguments\":{", "(");
    add_arguments(tracer, hit, row);
    if (inquiry->question->expressions.count > 0) {
        rows_add_either(inquiry, row, "},\"values\":{", "; ");
        python_add_expressions(tracer, hit->frame, row);
    }
    rows_add_either(inquiry, row, "},\"caller\":", ") from ");
    if (caller != 0) {
        rows_add_frame(inquiry, row, &described);
    } else {
        rows_add_either(inquiry, row, "null", "outside");
    }
    *call =
        (struct open_call){row_queue_begin(&walk->queue, walk_position(walk)->next_event, row), hit->code};
    subject->row_count++;
}

static void leave(struct tracer *tracer, const struct bytecode_hit *hit, struct open_call *call) {
    const struct inquiry *inquiry = tracer->walk->inquiry;
    struct byte_buffer *row = &((struct python_subject *)tracer->context)->row;
    const struct python_slot bottom = {.index = (uint32_t)tracer_slots(tracer, hit->code)->count};
    const uint64_t constant = constant_of(tracer, hit->code, hit->unit);
    const uint64_t result =
        constant != 0
            ? constant
            : python_referent(tracer->python, python_slot_place(tracer->python, hit->frame, &bottom));
    row->count = 0;
    rows_add_either(inquiry, row, ",\"result\":", " = ");
    python_add_value(tracer, (struct language_object){.address = result}, row);
    if (inquiry_is_json(inquiry)) {
        byte_buffer_append_text(row, ",\"return_moment\":\"");
        rows_add_moment(row, walk_position(tracer->walk)->moment);
        byte_buffer_append_text(row, "\"}");
    }
    row_queue_end(&tracer->walk->queue, call->ticket, row);
    call->code = NULL;
}

static void take_hit(struct tracer *tracer, const struct bytecode_hit *hit) {
    if (*hit->frame_data == NULL) {
        *hit->frame_data = pool_allocate(&tracer->pool, sizeof(struct open_call));
    }
    struct open_call *call = *hit->frame_data;
    if ((hit->spots & SPOT_ENTRY) != 0) {
        give_up(tracer, call);
        enter(tracer, hit, call);
    }
    if ((hit->spots & SPOT_RETURN) != 0 && call->code != NULL && call->code == hit->code) {
        leave(tracer, hit, call);
    }
}

bool python_answer_calls(struct inquiry *inquiry) {
    static const struct tracing tracing = {.needs.meets_all_code = true,
                                           .meet = meet,
                                           .hit = take_hit,
                                           .plan = plan,
                                           .end_frame = give_up,
                                           .finish = python_subject_finish};
    return python_subject_answer(inquiry, &tracing, false);
}
