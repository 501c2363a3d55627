/* `ask coverage`, for Python: how often each line began, and each function. */
#include "host/ask/python/questions.h"
#include "host/ask/python/tracer.h"
#include "host/languages/interpreter.h"

#include <stdlib.h>
#include <string.h>

struct line_count {
    uint64_t count;
    uint32_t line;
    uint32_t is_function;
};

/* A part has the same: two strings, a number, and that many counts. */
struct counted_code {
    char *file;
    char *name;
    VECTOR(struct line_count) counts; /* the function's, and then its lines in order */
};

struct counting {
    struct byte_buffer *storage;
    VECTOR(struct counted_code *) codes;
};

static bool is_covered(const struct question *question, const char *file) {
    if (question->path == NULL) {
        return *file != '<' && (question->wants_system || !interpreter_file_is_of_system(file));
    }
    const size_t length = strlen(question->path);
    const char *tail = strlen(file) >= length ? file + strlen(file) - length : NULL;
    return tail != NULL && strcmp(tail, question->path) == 0 && (tail == file || tail[-1] == '/');
}

static int compare_lines(const void *left, const void *right) {
    return compare_numbers(((const struct line_count *)left)->line, ((const struct line_count *)right)->line);
}

static struct counted_code *add_code(struct tracer *tracer, const struct python_code *code,
                                     const uint16_t *spots) {
    struct counted_code *counted = heap_allocate(sizeof *counted);
    *counted = (struct counted_code){heap_format("%s", code->file), heap_format("%s", code->name), {0}};
    VECTOR_PUSH(&counted->counts, (struct line_count){0, code->first_line, true});
    for (uint32_t unit = 0; unit < code->unit_count; unit++) {
        if ((spots[unit] & SPOT_LEADER) != 0 && code->lines[unit] != 0) {
            VECTOR_PUSH(&counted->counts, (struct line_count){0, code->lines[unit], false});
        }
    }
    qsort(counted->counts.items + 1, counted->counts.count - 1, sizeof(struct line_count), compare_lines);
    return VECTOR_PUSH(&((struct counting *)tracer->context)->codes, counted);
}

static void add_inner(void *context, struct python_code *code) {
    struct tracer *tracer = context;
    uint16_t *spots = python_flow(tracer->python, code);
    add_code(tracer, code, spots);
    free(spots);
}

static void meet(struct tracer *tracer, struct traced_code *code) {
    if (is_covered(tracer->walk->inquiry->question, code->code.file)) {
        tracer_mark_spots(tracer, code, SPOT_ENTRY | SPOT_NEAR_ENTRY | SPOT_LEADER, MARK_LOGGED);
        code->data = add_code(tracer, &code->code, code->spots);
        if (strcmp(code->code.name, "<module>") == 0) {
            python_each_inner_code(tracer->python, &code->code, add_inner, tracer);
        }
    }
}

static void take_hit(struct tracer *tracer, const struct bytecode_hit *hit) {
    const struct counted_code *counted = hit->code->data;
    if (!tracer_is_in_range(tracer)) {
        return;
    }
    counted->counts.items[0].count += (hit->spots & SPOT_ENTRY) != 0;
    for (size_t index = 0; index < COUNT_OF(hit->lines); index++) {
        struct line_count *found =
            hit->lines[index] == 0
                ? NULL
                : bsearch(&(struct line_count){.line = hit->lines[index]}, counted->counts.items + 1,
                          counted->counts.count - 1, sizeof *found, compare_lines);
        if (found != NULL) {
            found->count++;
        }
    }
}

static void send_counts(struct tracer *tracer) {
    struct counting *counting = tracer->context;
    struct byte_buffer part = {0};
    VECTOR_EACH(each, &counting->codes) {
        struct counted_code *code = *each;
        part.count = 0;
        byte_buffer_append(&part, code->file, strlen(code->file) + 1);
        byte_buffer_append(&part, code->name, strlen(code->name) + 1);
        byte_buffer_append(&part, &code->counts.count, sizeof code->counts.count);
        byte_buffer_append(&part, code->counts.items, code->counts.count * sizeof *code->counts.items);
        tracer_send_part(tracer, part.items, part.count);
        free(code->file);
        free(code->name);
        free(code->counts.items);
        free(code);
    }
    counting->codes.count = 0;
    free(part.items);
}

static void take_counts(void *counting, const void *bytes, size_t size) {
    byte_buffer_append(((struct counting *)counting)->storage, bytes, size);
}

bool python_count_lines(struct inquiry *inquiry, struct byte_buffer *storage, python_count_visitor *visit,
                        void *context) {
    static const struct tracing tracing = {.needs.meets_all_code = true,
                                           .meet = meet,
                                           .hit = take_hit,
                                           .finish = send_counts,
                                           .ignores_order = true};
    struct counting counting = {.storage = storage};
    if (!tracer_is_wanted(inquiry)) {
        return false;
    }
    tracer_run(inquiry, &tracing, &counting, take_counts);
    free(counting.codes.items);
    for (size_t offset = 0; offset < storage->count && !inquiry->is_over;) {
        const char *file = (char *)storage->items + offset;
        const char *name = file + strlen(file) + 1;
        offset += strlen(file) + strlen(name) + 2;
        uint64_t left = load_u64(storage->items + offset);
        for (offset += sizeof left; left-- > 0; offset += sizeof(struct line_count)) {
            struct line_count each;
            memcpy(&each, storage->items + offset, sizeof each);
            if (!each.is_function || strchr(name, 0)[-1] != '>') {
                visit(context, file, each.line, each.is_function ? name : NULL, each.count);
            }
        }
    }
    if (storage->count > 0) {
        tracer_note_native(inquiry);
    }
    return storage->count > 0 || inquiry->is_over;
}
