/* `ask log`: a print statement that is added after the fact. */
#include "host/ask/engine/call_tracker.h"
#include "host/ask/engine/pieces.h"
#include "host/ask/engine/readings.h"
#include "host/ask/engine/rows.h"
#include "host/ask/engine/verb.h"
#include "host/ask/python/questions.h"

#include <stdlib.h>
#include <string.h>

struct log {
    struct targets targets;
    struct formulas formulas;
    struct byte_buffer row;
};

struct statement {
    const struct place *place;
    struct readings readings;
};

static void plan_statement(struct walk *walk, struct statement *statement, const struct point *point,
                           struct point_plan *plan) {
    struct log *log = walk->context;
    readings_plan(&statement->readings, walk, point,
                  (struct readings_request){&log->formulas, &log->targets, statement->place, false}, plan);
}

static void print(struct walk *walk, const struct statement *statement, const struct sighting *sighting) {
    struct inquiry *inquiry = walk->inquiry;
    struct byte_buffer *row = &((struct log *)walk->context)->row;
    if (walk_is_in_range(walk) && readings_are_wanted(&statement->readings, sighting)) {
        rows_begin(inquiry, row, walk_position(walk));
        rows_add_either(inquiry, row, ",\"values\":{", "");
        readings_add(&statement->readings, 0, statement->readings.values.count, inquiry, sighting, row);
        rows_add_either(inquiry, row, "}}", "");
        inquiry_add(inquiry, ITEM_ROW, walk_position(walk)->next_event, row->items, row->count);
    }
}

static void free_statement(struct statement *statement) {
    readings_free(&statement->readings);
    free(statement);
}

static void plan_line(struct walk *walk, struct point *point, struct point_plan *plan) {
    plan_statement(walk, point->data, point, plan);
}

static void hit_line(struct walk *walk, struct point *point, const struct sighting *sighting) {
    print(walk, point->data, sighting);
}

static void close_line(struct point *point) {
    free_statement(point->data);
}

static void plan_function(struct walk *walk, struct tracked_function *function, struct point_plan *plan) {
    plan_statement(walk, function->data, function->entry, plan);
}

static bool enter_function(struct walk *walk, struct tracked_call *call, const struct sighting *sighting) {
    print(walk, call->function->data, sighting);
    return false;
}

static void close_function(struct tracked_function *function) {
    free_statement(function->data);
}

static void meet_code(void *context, struct code_group *group) {
    static const struct point_kind at_line = {0, plan_line, hit_line, close_line};
    static const struct call_kind at_function = {
        .plan = plan_function, .enter = enter_function, .close = close_function};
    struct walk *walk = context;
    const struct targets *targets = &((struct log *)walk->context)->targets;
    const struct placed_module code = walk_code_of(group);
    const struct code_points points = targets_in(targets, code.module);
    VECTOR_EACH(point, &points) {
        struct statement *statement =
            heap_copy(&(struct statement){.place = point->place}, sizeof *statement);
        if (targets->is_line) {
            points_add(walk, group, code.bias + point->offset, &at_line, statement);
        } else {
            call_tracker_add(walk, group, point, &at_function, statement);
        }
    }
}

static void note_moved_line(struct inquiry *inquiry, const struct targets *targets) {
    const char *location = inquiry->question->subject;
    const uint32_t line = targets->found.items->points.items->line;
    if (targets->is_line && line != strtoul(strrchr(location, ':') + 1, NULL, 10)) {
        inquiry_note(inquiry, "%s has no code, so the rows are for line %u", location, line);
    }
}

static void answer(struct inquiry *inquiry) {
    struct log log = {0};
    inquiry->has_rows = true;
    if (!python_answer_log(inquiry) && formulas_parse(&log.formulas, inquiry) &&
        targets_find(&log.targets, inquiry, inquiry->question->subject, true)) {
        note_moved_line(inquiry, &log.targets);
        pieces_walk(inquiry, &(struct walk_plan){.calls = {.meet_code = meet_code,
                                                           .hit = points_hit,
                                                           .end_thread = call_tracker_end_thread},
                                                 .splits = SPLITS_BY_FAMILY | SPLITS_BY_TIME,
                                                 .finish = call_tracker_close,
                                                 .context = &log});
    }
    targets_free(&log.targets);
    formulas_free(&log.formulas);
    free(log.row.items);
}

const struct verb log_verb = {"log", "LOCATION",
                              TAKES_ROWS | TAKES_CONDITION | TAKES_EXPRESSIONS | TAKES_NATIVE | TAKES_SYSTEM,
                              answer};
