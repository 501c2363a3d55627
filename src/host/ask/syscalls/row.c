#include "host/ask/syscalls/row.h"

#include "host/ask/engine/rows.h"
#include "host/ask/syscalls/arguments.h"
#include "host/ask/syscalls/literals.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

static void spell(struct syscall_row *row, const struct call *call, size_t index) {
    row->arguments[index].start = row->spelled.count;
    arguments_spell(&row->spelled, call, index);
    row->arguments[index].end = row->spelled.count;
}

static size_t argument_count(const struct call *call) {
    return strnlen((const char *)call->signature.kinds, MOST_ARGUMENTS);
}

void row_begin(struct syscall_row *row, const struct walk *walk, const struct call *call,
               const struct call_files *files) {
    rows_begin(walk->inquiry, &row->text, walk_position(walk));
    row->spelled.count = 0;
    for (size_t index = 0; index < argument_count(call); index++) {
        const enum argument_kind kind = call->signature.kinds[index];
        spell(row, call, index);
        if (!inquiry_is_json(walk->inquiry) && (kind == FD || kind == DIRECTORY) &&
            (int)call->arguments[index] != AT_FDCWD && files->of_argument[index] != NULL) {
            VECTOR_PUSH(&row->spelled, '<');
            rows_add_printable(&row->spelled, files->of_argument[index]->path);
            VECTOR_PUSH(&row->spelled, '>');
            row->arguments[index].end = row->spelled.count;
        }
    }
}

void row_wait(struct syscall_row *row, struct walk *walk, const struct call *call) {
    if (!row->has_ticket) {
        row->ticket = row_queue_begin(&walk->queue, call->event, &(struct byte_buffer){0});
        row->has_ticket = true;
    }
}

static const char *error_of(const struct call *call, bool is_restarted) {
    if (is_restarted) {
        return "ERESTARTSYS";
    }
    return call->has_returned && sys_failed(call->result) ? strerrorname_np((int)-call->result) : NULL;
}

static void end_json(struct byte_buffer *text, const struct call *call, const char *error,
                     const struct file *file) {
    byte_buffer_append_text(text, "],\"result\":");
    call->has_returned ? literal_signed(text, call->result) : byte_buffer_append_text(text, "null");
    if (error != NULL) {
        byte_buffer_append_text(text, ",\"error\":");
        json_append_string(text, error, strlen(error));
    }
    byte_buffer_append_text(text, ",\"path\":");
    file != NULL ? json_append_string(text, file->path, strlen(file->path))
                 : byte_buffer_append_text(text, "null");
    VECTOR_PUSH(text, '}');
}

static void end_text(struct byte_buffer *text, const struct call *call, const char *error) {
    byte_buffer_append_text(text, ") = ");
    if (!call->has_returned) {
        byte_buffer_format(text, error != NULL ? "? %s (to be restarted)" : "?", error);
    } else if (error != NULL) {
        byte_buffer_format(text, "-1 %s (%s)", error, strerrordesc_np((int)-call->result));
    } else if (signature_returns_address(call->number)) {
        literal_hex(text, (uint64_t)call->result);
    } else {
        literal_signed(text, call->result);
    }
}

void row_end(struct syscall_row *row, struct walk *walk, const struct call *call, const struct file *file,
             bool is_restarted) {
    struct inquiry *inquiry = walk->inquiry;
    struct byte_buffer *text = &row->text;
    rows_add_either(inquiry, text, ",\"name\":\"", "");
    byte_buffer_append_text(text, call_name(call->number));
    rows_add_either(inquiry, text, "\",\"arguments\":[", "(");
    for (size_t index = 0; index < argument_count(call); index++) {
        if (arguments_is_written(call->signature.kinds[index]) && call_succeeded(call)) {
            spell(row, call, index);
        }
        if (index > 0) {
            rows_add_either(inquiry, text, ",", ", ");
        }
        rows_add_value(
            inquiry, text,
            &(struct byte_buffer){row->spelled.items + row->arguments[index].start,
                                  .count = row->arguments[index].end - row->arguments[index].start});
    }
    const char *error = error_of(call, is_restarted);
    inquiry_is_json(inquiry) ? end_json(text, call, error, file) : end_text(text, call, error);
    if (row_queue_first_key(&walk->queue) == UINT64_MAX) {
        inquiry_add(inquiry, ITEM_ROW, call->event, text->items, text->count);
    } else {
        row_wait(row, walk, call);
        row_queue_end(&walk->queue, row->ticket, text);
    }
    row->has_ticket = false;
}

void row_drop(struct syscall_row *row, struct walk *walk) {
    if (row->has_ticket) {
        row_queue_end(&walk->queue, row->ticket, &(struct byte_buffer){0});
    }
    row->has_ticket = false;
}

void row_free(struct syscall_row *row) {
    free(row->text.items);
    free(row->spelled.items);
}
