#include "host/cli/describe.h"

#include "core/base/sys.h"
#include "host/base/names.h"
#include "host/base/text.h"
#include "host/trace/gaps.h"

char *describe_command(const struct image_record *image) {
    size_t size = RECORD_TAIL_BYTES(image);
    char *text = heap_copy(image->arguments, size);
    for (size_t index = 0; index + 1 < size; index++) {
        if ((unsigned char)text[index] < ' ' || text[index] == '\x7f') {
            text[index] = ' ';
        }
    }
    return text_make_printable(text);
}

json_t *describe_arguments(const struct image_record *image) {
    if (image == NULL) {
        return json_null();
    }
    json_t *words = json_array();
    for (size_t at = 0; at < RECORD_TAIL_BYTES(image);) {
        size_t length = strnlen(image->arguments + at, RECORD_TAIL_BYTES(image) - at);
        char *word = heap_format("%.*s", (int)length, image->arguments + at);
        json_array_append_new(words, json_text(word));
        free(word);
        at += length + 1;
    }
    return words;
}

json_t *describe_executable(const struct trace *trace, const struct image_record *image) {
    if (image == NULL || image->executable == 0 || image->executable > trace->files.count) {
        return json_null();
    }
    return json_text(trace->files.items[image->executable - 1].record->path);
}

json_t *describe_exit(const struct trace_process *process) {
    return process->has_status ? json_integer(process->status) : json_null();
}

json_t *describe_gap(const struct gap_record *gap) {
    return json_pack("{ss so so sI so}", "class", gaps_class_name((enum gap_class)gap->class), "kind",
                     json_text(gap->kind), "pid", gap->pid == 0 ? json_null() : json_integer(gap->pid),
                     "after_event", (json_int_t)gap->after_event, "text", json_text(gap->text));
}

json_t *describe_time(uint64_t time) {
    char text[sizeof "1970-01-01T00:00:00Z"];
    struct tm parts;
    strftime(text, sizeof text, "%FT%TZ", gmtime_r(&(time_t){(time_t)(time / SECOND)}, &parts));
    return json_string(text);
}

json_t *describe_hex(uint64_t value) {
    return json_sprintf("0x%lx", value);
}

const struct trace_process *describe_root(const struct trace *trace) {
    static const struct trace_process none;
    return trace->processes.count > 0 ? trace->processes.items : &none;
}

const char *describe_error(int64_t result) {
    return sys_failed(result) ? strerrorname_np((int)-result) : NULL;
}

json_t *describe_result(int64_t result) {
    return json_pack("{sI ss*}", "result", (json_int_t)result, "error", describe_error(result));
}

const char *describe_signal(const struct signal_record *record) {
    return signal_name((int)load_u32(record->info));
}
