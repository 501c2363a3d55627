#include "host/ask/engine/rows.h"

#include "host/base/path.h"

#include <string.h>

#define MOMENT_COLUMNS 22
#define THREAD_COLUMNS 16
#define FRAMES_IN_TEXT 4
#define REMEMBERED_FRAMES 4096

json_t *rows_json_moment(struct moment_name moment) {
    char text[MOMENT_NAME_BYTES];
    moment_name_format(moment, text);
    return moment.pid == 0 ? json_null() : json_string(text);
}

json_t *rows_json_address(uint64_t address) {
    return json_sprintf("0x%lx", address);
}

json_t *rows_json_text(const char *text) {
    return text != NULL ? json_text(text) : json_null();
}

json_t *rows_json_frame(const struct frame *frame) {
    const struct place *place = frame->place;
    return json_pack("{so so so so}", "function", rows_json_text(place->function), "file",
                     rows_json_text(place->file), "line",
                     place->line != 0 ? json_integer(place->line) : json_null(), "address",
                     rows_json_address(frame->address));
}

json_t *rows_json_stack(const struct frames *frames) {
    json_t *stack = json_array();
    VECTOR_EACH(frame, frames) {
        json_array_append_new(stack, rows_json_frame(frame));
    }
    return stack;
}

void rows_add_printable(struct byte_buffer *row, const char *text) {
    const size_t start = row->count;
    byte_buffer_append(row, text, strlen(text) + 1);
    text_make_printable((char *)row->items + start);
    row->count--;
}

void rows_add_coloured(const struct inquiry *inquiry, struct byte_buffer *row, enum colour colour,
                       const char *text) {
    if (inquiry->has_colour) {
        byte_buffer_format(row, "\033[%dm%s\033[0m", colour, text);
    } else {
        byte_buffer_append_text(row, text);
    }
}

void rows_add_frame_text(struct byte_buffer *row, const struct frame *frame) {
    const struct place *place = frame->place;
    if (place->function != NULL) {
        rows_add_printable(row, place->function);
    } else {
        byte_buffer_format(row, "0x%lx", frame->address);
    }
    if (place->file != NULL) {
        VECTOR_PUSH(row, ' ');
        rows_add_printable(row, path_last_component(place->file));
        byte_buffer_format(row, ":%u", place->line);
    } else if (frame->code.module != NULL) {
        byte_buffer_append_text(row, " in ");
        rows_add_printable(row, path_last_component(module_path(frame->code.module)));
    }
}

static char *pad(const char *start, char *end, size_t columns) {
    do {
        *end++ = ' ';
    } while (end < start + columns);
    return end;
}

void rows_begin(const struct inquiry *inquiry, struct byte_buffer *row, const struct position *position) {
    const bool is_json = inquiry_is_json(inquiry);
    char *start = (char *)VECTOR_RESERVE(row, 4 * MOMENT_NAME_BYTES);
    char *end =
        is_json ? stpcpy(start, "{\"moment\":\"") : stpcpy(start, inquiry->has_colour ? "\033[33m" : "");
    const char *moment = end;
    end += moment_name_format(position->moment, end);
    if (is_json) {
        end = text_put_decimal(stpcpy(end, "\",\"pid\":"), position->thread->pid);
        end = text_put_decimal(stpcpy(end, ",\"tid\":"), position->thread->tid);
    } else {
        end = stpcpy(pad(moment, end, MOMENT_COLUMNS), inquiry->has_colour ? "\033[0m" : "");
        end = pad(end, text_put_decimal(stpcpy(end, "thread "), position->thread->tid), THREAD_COLUMNS);
    }
    row->count = (size_t)(end - start);
}

void rows_add_moment(struct byte_buffer *row, struct moment_name moment) {
    row->count +=
        moment_name_format(moment, (char *)VECTOR_RESERVE(row, row->count + MOMENT_NAME_BYTES) + row->count);
}

void rows_add_string(const struct inquiry *inquiry, struct byte_buffer *row, const char *text) {
    if (inquiry_is_json(inquiry)) {
        json_append_string(row, text, strlen(text));
    } else {
        rows_add_printable(row, text);
    }
}

void rows_add_value(const struct inquiry *inquiry, struct byte_buffer *row, const struct byte_buffer *value) {
    (inquiry_is_json(inquiry) ? json_append_string : byte_buffer_append)(row, value->items, value->count);
}

void rows_add_frame(const struct inquiry *inquiry, struct byte_buffer *row, const struct frame *frame) {
    static struct spelling {
        const struct inquiry *inquiry;
        const struct place *place;
        uint64_t address;
        struct byte_buffer text;
    } spellings[REMEMBERED_FRAMES];
    struct spelling *spelling =
        &spellings[((frame->address + as_address(frame->place)) * 0x9e3779b97f4a7c15UL >> 40) %
                   REMEMBERED_FRAMES];
    if (spelling->inquiry != inquiry || spelling->place != frame->place ||
        spelling->address != frame->address) {
        *spelling = (struct spelling){inquiry, frame->place, frame->address, spelling->text};
        spelling->text.count = 0;
        if (inquiry_is_json(inquiry)) {
            json_append(&spelling->text, rows_json_frame(frame));
        } else {
            rows_add_frame_text(&spelling->text, frame);
        }
    }
    byte_buffer_append(row, spelling->text.items, spelling->text.count);
}

void rows_add_stack(const struct inquiry *inquiry, struct byte_buffer *row, const struct frames *frames) {
    const size_t count = inquiry_is_json(inquiry) ? frames->count : min_u64(frames->count, FRAMES_IN_TEXT);
    rows_add_either(inquiry, row, "[", "");
    for (size_t index = 0; index < count; index++) {
        if (index > 0) {
            rows_add_either(inquiry, row, ",", " < ");
        }
        rows_add_frame(inquiry, row, &frames->items[index]);
    }
    rows_add_either(inquiry, row, "]", count < frames->count ? " < ..." : "");
}
