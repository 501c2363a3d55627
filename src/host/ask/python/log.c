/* `ask log`, for Python: a row each time that a line, or a function, begins. */
#include "host/ask/engine/rows.h"
#include "host/ask/python/questions.h"
#include "host/ask/python/subject.h"

static void meet(struct tracer *tracer, struct traced_code *code) {
    const struct python_subject *subject = tracer->context;
    if (!python_subject_meet(tracer, code)) {
        return;
    }
    tracer_mark_spots(tracer, code, SPOT_ENTRY, subject->function != NULL ? MARK_COLLECTED : MARK_LOGGED);
    tracer_mark_spots(tracer, code, SPOT_NEAR_ENTRY | (subject->function != NULL ? 0 : SPOT_LEADER),
                      MARK_LOGGED);
    for (uint32_t unit = 0; subject->function == NULL && unit < code->code.unit_count; unit++) {
        if (((code->spots[unit] & SPOT_LEADER) != 0 && code->code.lines[unit] == subject->line) ||
            ((code->spots[unit] & SPOT_AFTER_PAIR) != 0 && code->code.lines[unit - 1] == subject->line)) {
            tracer_mark(tracer, code, unit, MARK_COLLECTED);
        }
    }
}

static void plan(struct tracer *tracer, struct traced_code *code, uint32_t unit, struct recipe *recipe) {
    (void)code;
    (void)unit;
    python_plan_expressions(tracer, recipe);
}

static void take_hit(struct tracer *tracer, const struct bytecode_hit *hit) {
    struct python_subject *subject = tracer->context;
    struct inquiry *inquiry = tracer->walk->inquiry;
    const struct position *position = walk_position(tracer->walk);
    const bool is_there = subject->function != NULL
                              ? (hit->spots & SPOT_ENTRY) != 0
                              : hit->lines[0] == subject->line || hit->lines[1] == subject->line;
    if (is_there && python_wants_row(tracer, hit->frame)) {
        rows_begin(inquiry, &subject->row, position);
        rows_add_either(inquiry, &subject->row, ",\"values\":{", "");
        python_add_expressions(tracer, hit->frame, &subject->row);
        rows_add_either(inquiry, &subject->row, "}}", "");
        inquiry_add(inquiry, ITEM_ROW, position->next_event, subject->row.items, subject->row.count);
    }
}

bool python_answer_log(struct inquiry *inquiry) {
    static const struct tracing tracing = {.needs.meets_all_code = true,
                                           .meet = meet,
                                           .hit = take_hit,
                                           .plan = plan,
                                           .finish = python_subject_finish};
    return python_subject_answer(inquiry, &tracing, true);
}
