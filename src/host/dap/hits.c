#include "host/dap/hits.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/report.h"
#include "host/dap/present.h"

static bool test_count(const char *text, uint64_t hits, bool *holds) {
    const char *sign = text + strspn(text, " ");
    const size_t length = strspn(sign, "<>=%");
    const char *digits = sign + length + strspn(sign + length, " ");
    char *end;
    const uint64_t count = strtoull(digits, &end, 10);
    const struct {
        const char *sign;
        bool holds;
    } tests[] = {{"", hits >= count},   {">=", hits >= count},
                 {">", hits > count},   {"=", hits == count},
                 {"==", hits == count}, {"<=", hits <= count},
                 {"<", hits < count},   {"%", count != 0 && hits % count == 0}};
    for (size_t index = 0; index < COUNT_OF(tests); index++) {
        if (strlen(tests[index].sign) == length && strncmp(tests[index].sign, sign, length) == 0) {
            *holds = tests[index].holds;
            return isdigit((unsigned char)*digits) && end[strspn(end, " ")] == '\0';
        }
    }
    return false;
}

bool hits_check_count(const char *text) {
    bool holds;
    return test_count(text, 1, &holds) || failure("a hit count is like `5`, `== 5`, `> 5`, `< 5` or `%% 5`");
}

static void log_message(struct adapter *adapter, const struct shown_frame *frame, const char *message) {
    struct byte_buffer line = {0};
    for (const char *open, *close; (open = strchr(message, '{')) && (close = strchr(open, '}'));
         message = close + 1) {
        char *expression = heap_format("%.*s", (int)(close - open - 1), open + 1);
        json_t *variable = frame->language->evaluate(adapter, frame, expression);
        byte_buffer_append(&line, message, (size_t)(open - message));
        if (variable != NULL) {
            byte_buffer_append_text(&line, field_text(variable, "value"));
        } else {
            byte_buffer_format(&line, "<error: %s>", failure_text());
        }
        json_decref(variable);
        free(expression);
    }
    byte_buffer_format(&line, "%s\n", message);
    output_flush(&adapter->output);
    wire_event(&adapter->wire, "output",
               json_pack("{ss so}", "category", "console", "output", wire_text(line.items, line.count)));
    free(line.items);
}

static const struct shown_frame *frame_for(struct adapter *adapter, const struct placement *placement,
                                           uint32_t tid) {
    const struct stack *stack = present_stack(adapter, tid);
    const struct user_breakpoint *breakpoint = placement->breakpoint;
    if (stack == NULL || breakpoint->kind == BREAK_ON_DATA) {
        return stack == NULL ? NULL : present_own_frame(stack);
    }
    VECTOR_EACH(frame, &stack->shown) {
        if (frame->language == breakpoint->language && frame->native->cfa == stack->native.items->cfa &&
            frame->native->place->instance == placement->instance) {
            return frame;
        }
    }
    VECTOR_EACH(frame, &stack->shown) {
        if (frame->language == breakpoint->language) {
            return frame;
        }
    }
    return stack->shown.items;
}

static const char *nonempty(const struct user_breakpoint *breakpoint, const char *key) {
    const char *text = field_text(breakpoint->request, key);
    return text != NULL && *text != '\0' ? text : NULL;
}

static bool wants_stop(struct adapter *adapter, const struct placement *placement, uint32_t tid) {
    struct user_breakpoint *breakpoint = placement->breakpoint;
    const struct language *language = breakpoint->language;
    if (language != NULL && language->is_hit != NULL && !language->is_hit(adapter, breakpoint, tid)) {
        return false;
    }
    const char *condition = nonempty(breakpoint, "condition");
    const char *count = nonempty(breakpoint, "hitCondition");
    const char *message = nonempty(breakpoint, "logMessage");
    const struct shown_frame *frame =
        condition != NULL || message != NULL ? frame_for(adapter, placement, tid) : NULL;
    bool holds = true;
    if (condition != NULL && frame != NULL && !frame->language->test(adapter, frame, condition, &holds)) {
        wire_say(&adapter->wire, "Stopped, as the breakpoint's condition makes no sense here: %s",
                 failure_text());
        return true;
    }
    breakpoint->hits += holds;
    if (holds && count != NULL) {
        test_count(count, breakpoint->hits, &holds);
    }
    if (holds && message != NULL && frame != NULL) {
        log_message(adapter, frame, message);
    }
    return holds && message == NULL;
}

bool hits_wants_stop(struct adapter *adapter, struct user_breakpoint *breakpoint, uint32_t tid) {
    return wants_stop(adapter, &(struct placement){.breakpoint = breakpoint}, tid);
}

bool hits_at_code(struct adapter *adapter, uint64_t pc, struct stop *stop) {
    VECTOR_EACH(placement, &adapter->placements) {
        if (placement->address == pc && wants_stop(adapter, placement, stop->tid) &&
            stop->breakpoint == NULL) {
            *stop = (struct stop){STOP_BREAKPOINT, stop->tid, placement->breakpoint, placement->instance};
        }
    }
    return stop->breakpoint != NULL;
}

static uint64_t read_bits(struct adapter *adapter, const struct user_breakpoint *breakpoint) {
    uint64_t bits = 0;
    session_read(adapter->session, breakpoint->watch.address, &bits,
                 min_u64(breakpoint->watch.size, sizeof bits));
    return bits & breakpoint->mask;
}

void hits_note_bits(struct adapter *adapter) {
    VECTOR_EACH(each, &adapter->breakpoints) {
        (*each)->bits = (*each)->mask == 0 ? 0 : read_bits(adapter, *each);
    }
}

bool hits_at_data(struct adapter *adapter, uint64_t address, struct stop *stop) {
    VECTOR_EACH(each, &adapter->breakpoints) {
        struct user_breakpoint *breakpoint = *each;
        if (breakpoint->kind != BREAK_ON_DATA || breakpoint->problem != NULL ||
            address - breakpoint->watch.address >= breakpoint->watch.size) {
            continue;
        }
        const bool is_neighbours = breakpoint->mask != 0 && breakpoint->watch.kind == WATCH_CHANGE &&
                                   read_bits(adapter, breakpoint) == breakpoint->bits;
        if (!is_neighbours && hits_wants_stop(adapter, breakpoint, stop->tid)) {
            *stop = (struct stop){STOP_BREAKPOINT, stop->tid, breakpoint, 0};
        }
    }
    return stop->breakpoint != NULL;
}
