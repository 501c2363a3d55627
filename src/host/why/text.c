#include "host/why/text.h"

#include "host/ask/engine/rows.h"
#include "host/base/path.h"
#include "host/symbols/sources.h"

#include <stdlib.h>
#include <string.h>

/* A longer cell pushes the rest of its own row along, and no other's. */
#define WIDEST_WHAT 60
#define WIDEST_FUNCTION 32
#define LONGEST_SOURCE 200
#define MOST_MESSAGE_LINES 12

enum column { MOMENT, THREAD, WHAT, FUNCTION, PLACE, COLUMNS };

struct row {
    struct byte_buffer cells[COLUMNS];
};

static void add_function(struct byte_buffer *text, const struct frame *frame) {
    if (frame->place->function != NULL) {
        rows_add_printable(text, frame->place->function);
    } else {
        byte_buffer_format(text, "0x%lx", frame->address);
    }
}

static void add_place(struct byte_buffer *text, const char *before, const struct frame *frame) {
    if (frame->place->file != NULL) {
        byte_buffer_append_text(text, before);
        rows_add_printable(text, path_last_component(frame->place->file));
        byte_buffer_format(text, ":%u", frame->place->line);
    } else if (frame->code.module != NULL) {
        byte_buffer_append_text(text, before);
        rows_add_printable(text, path_last_component(module_path(frame->code.module)));
    }
}

void explanation_add_headline(const struct explanation *explanation, struct byte_buffer *text) {
    const struct step *failure = &explanation->failure;
    const struct frame *frame = stack_own_frame(&failure->stack);
    if (failure->what == NULL) {
        byte_buffer_append_text(text, "the run did not fail");
        return;
    }
    byte_buffer_format(text, "process %u (", failure->moment.pid);
    rows_add_printable(text, explanation->program);
    byte_buffer_append_text(text, ") ");
    rows_add_printable(text, failure->what);
    if (frame != NULL) {
        byte_buffer_append_text(text, " in ");
        add_function(text, frame);
        add_place(text, ", ", frame);
    }
}

static void add_source(struct byte_buffer *text, const struct frame *frame) {
    char *line = frame != NULL && frame_is_own(frame) ? sources_line(frame->code.module, frame->place) : NULL;
    if (line == NULL) {
        return;
    }
    byte_buffer_format(text, "%6u | ", frame->place->line);
    line[strnlen(line, LONGEST_SOURCE)] = '\0';
    for (char *rest = line; rest != NULL;) {
        rows_add_printable(text, strsep(&rest, "\t"));
        byte_buffer_append_text(text, rest != NULL ? "    " : "\n");
    }
    free(line);
}

/* Under native code, the line of Python that called it. */
static void add_sources(struct byte_buffer *text, const struct frames *stack) {
    const struct frame *own = stack_own_frame(stack);
    const struct frame *interpreted = stack_interpreted_frame(stack);
    add_source(text, own);
    if (interpreted != NULL && interpreted != own) {
        byte_buffer_append_text(text, "called from Python in ");
        add_function(text, interpreted);
        add_place(text, ", ", interpreted);
        VECTOR_PUSH(text, '\n');
        add_source(text, interpreted);
    }
}

static void add_message(struct byte_buffer *text, const char *message) {
    char *copy = heap_format("%s", message);
    char *rest = copy;
    for (size_t count = 0; rest != NULL && *rest != '\0' && count <= MOST_MESSAGE_LINES; count++) {
        byte_buffer_append_text(text, "    ");
        rows_add_printable(text, count < MOST_MESSAGE_LINES ? strsep(&rest, "\n") : "...");
        VECTOR_PUSH(text, '\n');
    }
    free(copy);
}

static struct row row_of(const struct step *step) {
    struct row row = {0};
    const struct frame *frame = stack_own_frame(&step->stack);
    rows_add_moment(&row.cells[MOMENT], step->moment);
    byte_buffer_format(&row.cells[THREAD], "thread %u", step->tid);
    rows_add_printable(&row.cells[WHAT], step->what);
    if (frame == NULL) {
        return row;
    }
    add_function(&row.cells[FUNCTION], frame);
    add_place(&row.cells[PLACE], "", frame);
    const struct frame *interpreted = stack_interpreted_frame(&step->stack);
    if (interpreted != NULL && interpreted > frame) {
        byte_buffer_append_text(&row.cells[PLACE], " < ");
        rows_add_frame_text(&row.cells[PLACE], interpreted);
        return row;
    }
    for (frame++; step->is_guilty && frame < step->stack.items + step->stack.count; frame++) {
        if (frame_is_own(frame) && frame->place->file != NULL) {
            byte_buffer_append_text(&row.cells[PLACE], " < ");
            rows_add_frame_text(&row.cells[PLACE], frame);
            break;
        }
    }
    return row;
}

static void add_row(struct byte_buffer *text, struct row *row, const size_t widths[COLUMNS],
                    const struct inquiry *inquiry, bool is_guilty) {
    size_t padding = 2;
    for (enum column column = 0; column < COLUMNS; column++) {
        struct byte_buffer *cell = &row->cells[column];
        const size_t length = cell->count;
        VECTOR_PUSH(cell, 0);
        byte_buffer_format(text, "%*s", length > 0 ? (int)padding : 0, "");
        if (column == MOMENT || (column == WHAT && is_guilty)) {
            rows_add_coloured(inquiry, text, column == MOMENT ? COLOUR_YELLOW : COLOUR_BOLD,
                              (char *)cell->items);
        } else {
            byte_buffer_append(text, cell->items, length);
        }
        padding = widths[column] - min_u64(length, widths[column]) + (column == FUNCTION ? 2 : 3);
        free(cell->items);
    }
    VECTOR_PUSH(text, '\n');
}

static void add_steps(struct byte_buffer *text, const struct explanation *explanation,
                      const struct inquiry *inquiry) {
    static const size_t widest[COLUMNS] = {SIZE_MAX, SIZE_MAX, WIDEST_WHAT, WIDEST_FUNCTION, 0};
    struct row *rows = heap_allocate(explanation->steps.count * sizeof *rows);
    size_t widths[COLUMNS] = {0};
    for (size_t index = 0; index < explanation->steps.count; index++) {
        rows[index] = row_of(&explanation->steps.items[index]);
        for (enum column column = 0; column < COLUMNS; column++) {
            const size_t length = rows[index].cells[column].count;
            widths[column] = length <= widest[column] ? max_u64(widths[column], length) : widths[column];
        }
    }
    VECTOR_PUSH(text, '\n');
    for (size_t index = 0; index < explanation->steps.count; index++) {
        add_row(text, &rows[index], widths, inquiry, explanation->steps.items[index].is_guilty);
    }
    free(rows);
}

const char *explanation_summary(const struct explanation *explanation) {
    return explanation->summary != NULL ? explanation->summary : "replay did not show the cause";
}

const struct step *explanation_best_step(const struct explanation *explanation) {
    VECTOR_EACH(step, &explanation->steps) {
        if (step->is_guilty) {
            return step;
        }
    }
    return explanation->failure.what != NULL ? &explanation->failure : NULL;
}

static void add_advice(struct byte_buffer *text, const struct explanation *explanation) {
    const struct step *step = explanation_best_step(explanation);
    if (step == &explanation->failure) {
        byte_buffer_append_text(text, explanation->kind != FAILURE_NONE ? "\nTo debug at the failure"
                                                                        : "\nTo debug there");
    } else if (explanation->guilty_name != NULL) {
        byte_buffer_format(text, "\nTo debug at %s", explanation->guilty_name);
    } else {
        byte_buffer_append_text(text, "\nTo debug at the cause");
    }
    byte_buffer_append_text(text, ":  reprise replay --at ");
    rows_add_moment(text, step->moment);
    VECTOR_PUSH(text, '\n');
}

void explanation_print(const struct explanation *explanation, const struct inquiry *inquiry) {
    struct byte_buffer text = {0};
    struct byte_buffer headline = {0};
    explanation_add_headline(explanation, &headline);
    VECTOR_PUSH(&headline, 0);
    rows_add_coloured(inquiry, &text, COLOUR_BOLD, (char *)headline.items);
    VECTOR_PUSH(&text, '\n');
    if (explanation->failure.what != NULL) {
        add_sources(&text, &explanation->failure.stack);
        add_message(&text, explanation->message != NULL ? explanation->message : "");
        VECTOR_PUSH(&text, '\n');
        rows_add_coloured(inquiry, &text, COLOUR_RED, cause_name(explanation->cause));
        byte_buffer_append_text(&text, ": ");
        rows_add_printable(&text, explanation_summary(explanation));
        VECTOR_PUSH(&text, '\n');
        if (explanation->steps.count > 0) {
            add_steps(&text, explanation, inquiry);
        }
        add_advice(&text, explanation);
    }
    fwrite(text.items, 1, text.count, inquiry->out);
    free(headline.items);
    free(text.items);
}
