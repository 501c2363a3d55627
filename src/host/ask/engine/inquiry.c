#include "host/ask/engine/inquiry.h"

#include "host/base/colour.h"
#include "host/base/io.h"
#include "host/base/progress.h"
#include "host/base/report.h"
#include "host/trace/gaps.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_COPY (256 * MIB)
#define MOST_NOTES 20

static void lose_reader(struct inquiry *inquiry) {
    inquiry->is_over = true;
    inquiry->is_whole = false;
}

static ssize_t write_out(void *context, const char *bytes, size_t size) {
    struct inquiry *inquiry = context;
    progress_hide();
    if (inquiry->is_whole && !io_write_all(STDOUT_FILENO, bytes, size)) {
        if (errno != EPIPE) {
            failure_note("cannot write the answer: %s; check where stdout goes, and the space there",
                         strerror(errno));
            inquiry_fail(inquiry, INQUIRY_CANNOT_WRITE);
        }
        lose_reader(inquiry);
    }
    void *copy =
        inquiry->has_copy && inquiry->copy.count < LARGEST_COPY ? spool_extend(&inquiry->copy, size) : NULL;
    inquiry->has_copy = copy != NULL && memcpy(copy, bytes, size);
    return (ssize_t)size;
}

void inquiry_open(struct inquiry *inquiry, struct trace *trace, const struct question *question) {
    static char buffer[64 * KIB];
    signal(SIGPIPE, SIG_IGN);
    *inquiry = (struct inquiry){.question = question,
                                .trace = trace,
                                .modules = modules_open(trace),
                                .out = fopencookie(inquiry, "w", (cookie_io_functions_t){.write = write_out}),
                                .has_colour = question->form == FORM_TEXT && colour_is_wanted(STDOUT_FILENO),
                                .is_whole = true};
    setvbuf(inquiry->out, buffer, _IOFBF, sizeof buffer);
    inquiry->has_copy = question->saving.disk_limit != 0 && spool_open(&inquiry->copy);
}

void inquiry_finish(struct inquiry *inquiry) {
    if (inquiry->has_rows && inquiry_is_json(inquiry) &&
        (inquiry->row_count > 0 || !inquiry_has_failed(inquiry))) {
        fputs(inquiry->row_count == 0 ? "[]\n" : "\n]\n", inquiry->out);
    }
    fflush(inquiry->out);
    progress_finish();
    const char *complaint;
    for (size_t index = 0; (complaint = modules_complaint(inquiry->modules, index)) != NULL; index++) {
        inquiry_note(inquiry, "%s", complaint);
        inquiry->may_change = true;
    }
    if (!trace_check_complete(inquiry->trace)) {
        inquiry_note(inquiry, "%s; the answer covers what there is", failure_text());
    }
    gaps_report(inquiry->trace, GAP_UNRECORDED);
    VECTOR_EACH(note, &inquiry->notes) {
        report("%s", *note);
    }
    if (inquiry_has_failed(inquiry)) {
        report("%s", inquiry->error);
    }
}

void inquiry_close(struct inquiry *inquiry) {
    fclose(inquiry->out);
    spool_close(&inquiry->copy);
    name_list_free(&inquiry->notes);
    modules_close(inquiry->modules);
    free(inquiry->error);
}

bool inquiry_fail(struct inquiry *inquiry, enum inquiry_status status) {
    if (!inquiry_has_failed(inquiry)) {
        inquiry->status = status;
        inquiry->error = heap_format("%s", failure_text());
    }
    inquiry->is_over = true;
    return false;
}

void inquiry_note(struct inquiry *inquiry, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    VECTOR_EACH(note, &inquiry->notes) {
        if (strcmp(*note, text) == 0) {
            return;
        }
    }
    if (inquiry->notes.count <= MOST_NOTES) {
        const char *kept = inquiry->notes.count < MOST_NOTES ? text : "there are more notes like these";
        VECTOR_PUSH(&inquiry->notes, heap_format("%s", kept));
    }
    if (inquiry->forward != NULL) {
        inquiry->forward(inquiry->forward_context, ITEM_NOTE, 0, text, strlen(text));
    }
}

static void print_row(struct inquiry *inquiry, const void *bytes, size_t size) {
    if (inquiry_is_json(inquiry)) {
        fwrite_unlocked(inquiry->row_count == 0 ? "[\n" : ",\n", 1, 2, inquiry->out);
    }
    fwrite_unlocked(bytes, 1, size, inquiry->out);
    if (!inquiry_is_json(inquiry)) {
        putc_unlocked('\n', inquiry->out);
    }
}

void inquiry_add(struct inquiry *inquiry, enum inquiry_item kind, uint64_t key, const void *bytes,
                 size_t size) {
    if (kind == ITEM_ROW && inquiry->is_over) {
        return;
    }
    if (inquiry->forward != NULL) {
        inquiry->forward(inquiry->forward_context, kind, key, bytes, size);
    } else if (kind == ITEM_ROW) {
        print_row(inquiry, bytes, size);
    } else if (kind == ITEM_PART) {
        inquiry->take_part(inquiry->part_context, bytes, size);
    } else {
        inquiry_note(inquiry, "%.*s", (int)size, (const char *)bytes);
    }
    inquiry->is_over |= kind == ITEM_ROW && ++inquiry->row_count == inquiry->question->limit;
}

void inquiry_add_json_row(struct inquiry *inquiry, uint64_t key, json_t *row) {
    struct byte_buffer text = {0};
    json_append(&text, row);
    inquiry_add(inquiry, ITEM_ROW, key, text.items, text.count);
    free(text.items);
}

void inquiry_print_object(struct inquiry *inquiry, json_t *object) {
    json_print(object, JSON_INDENTED, inquiry->out);
    fputc('\n', inquiry->out);
}

void inquiry_tend(struct inquiry *inquiry, uint64_t event) {
    struct pollfd reader = {.fd = STDOUT_FILENO};
    if (inquiry->forward != NULL) {
        return;
    }
    fflush(inquiry->out);
    if (poll(&reader, 1, 0) > 0 && (reader.revents & (POLLERR | POLLHUP))) {
        lose_reader(inquiry);
    }
    progress_show_share("Replaying", min_u64(event, inquiry->trace->last_event), inquiry->trace->last_event);
}
