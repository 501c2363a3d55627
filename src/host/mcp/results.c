#include "host/mcp/results.h"

#include "core/base/bytes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define LARGEST_RESULT (40 * KIB)
#define LARGEST_ROW (LARGEST_RESULT / 4)
#define LARGEST_OUTPUT (64 * MIB)
#define KEPT_OF_TEXT (4 * KIB)

/* Shrinking begins with these, and halves them. */
#define LONGEST_ARRAY 256
#define CHARACTERS_FOR_AN_ITEM 32

static size_t size_of(json_t *value) {
    return json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
}

/* NOLINTNEXTLINE(misc-no-recursion): Jansson bounds the depth of what it has parsed */
static void prune(json_t *value, size_t most) {
    const char *key;
    json_t *member;
    if (json_is_string(value) &&
        json_string_length(value) > most * CHARACTERS_FOR_AN_ITEM + KEPT_OF_TEXT / 16) {
        char *start = heap_format("%.*s...", (int)(most * CHARACTERS_FOR_AN_ITEM + KEPT_OF_TEXT / 32),
                                  json_string_value(value));
        json_t *valid = json_text(start);
        json_string_set(value, json_string_value(valid));
        json_decref(valid);
        free(start);
    }
    while (json_array_size(value) > most) {
        json_array_remove(value, json_array_size(value) - 1);
    }
    for (size_t index = 0; index < json_array_size(value); index++) {
        prune(json_array_get(value, index), most);
    }
    size_t count = 0;
    void *next;
    json_object_foreach_safe(value, next, key, member) {
        ++count > most + CHARACTERS_FOR_AN_ITEM ? (void)json_object_del(value, key) : prune(member, most);
    }
}

/* Stacks are innermost first, so it is their outer ends that go. */
static void shrink(json_t *object, size_t size) {
    for (size_t most = LONGEST_ARRAY; most > 0 && size_of(object) > size; most /= 2) {
        prune(object, most);
        json_object_set_new(object, "truncated", json_true());
    }
}

static void take_row(struct transcript *transcript, const struct tool_call *call) {
    const struct byte_buffer *line = &transcript->output;
    if (line->count == 0 || *line->items != '{' || transcript->rows_seen++ < call->first_row ||
        transcript->has_more) {
        return;
    }
    json_t *row = json_loadb((const char *)line->items, line->count, JSON_DISABLE_EOF_CHECK, NULL);
    row = row != NULL ? row : json_pack("{sb}", "truncated", true);
    shrink(row, LARGEST_ROW);
    transcript->row_bytes += size_of(row);
    transcript->rows = transcript->rows != NULL ? transcript->rows : json_array();
    transcript->has_more =
        json_array_size(transcript->rows) == call->row_count || transcript->row_bytes > LARGEST_RESULT;
    transcript->has_more ? json_decref(row) : (void)json_array_append_new(transcript->rows, row);
}

static void keep_end(struct byte_buffer *text, const uint8_t *bytes, size_t size) {
    byte_buffer_append(text, bytes, size);
    if (text->count > KEPT_OF_TEXT) {
        memmove(text->items, text->items + text->count - KEPT_OF_TEXT, KEPT_OF_TEXT);
        text->count = KEPT_OF_TEXT;
    }
}

void transcript_add(struct transcript *transcript, const struct tool_call *call,
                    enum transcript_stream stream, const uint8_t *bytes, size_t size) {
    if (stream != STREAM_OUTPUT || call->output == OUTPUT_OF_PROGRAM) {
        keep_end(
            (struct byte_buffer *[]){&transcript->output, &transcript->errors, &transcript->side}[stream],
            bytes, size);
        return;
    }
    while (size > 0) {
        const uint8_t *end = call->output == OUTPUT_OBJECT ? NULL : memchr(bytes, '\n', size);
        const size_t part = end == NULL ? size : (size_t)(end + 1 - bytes);
        byte_buffer_append(&transcript->output, bytes, transcript->output.count < LARGEST_OUTPUT ? part : 0);
        if (end != NULL) {
            take_row(transcript, call);
            transcript->output.count = 0;
        }
        bytes += part;
        size -= part;
    }
}

void transcript_free(struct transcript *transcript) {
    free(transcript->output.items);
    free(transcript->errors.items);
    free(transcript->side.items);
    json_decref(transcript->rows);
}

/* Without its last newline. */
static json_t *text_of(const struct byte_buffer *buffer) {
    char *text = heap_allocate(buffer->count + 1);
    for (size_t index = 0;
         index < buffer->count - (buffer->count > 0 && buffer->items[buffer->count - 1] == '\n'); index++) {
        text[index] = (char)(buffer->items[index] != 0 ? buffer->items[index] : '?');
    }
    json_t *value = json_text(text);
    free(text);
    return value;
}

static json_t *result_with(json_t *text, json_t *structured) {
    return json_pack("{s[{ss so}] so* sb}", "content", "type", "text", "text", text, "structuredContent",
                     structured, "isError", structured == NULL);
}

json_t *results_of_error(const char *message) {
    return result_with(json_text(message), NULL);
}

/* NULL if the command gave none. */
static json_t *answer_of(struct transcript *transcript, const struct tool_call *call, int status) {
    if (call->output == OUTPUT_OF_PROGRAM) {
        return transcript->side.count == 0
                   ? NULL
                   : json_pack("{so si so so}", "trace", text_of(&transcript->side), "exit",
                               WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), "stdout",
                               text_of(&transcript->output), "stderr", text_of(&transcript->errors));
    }
    /* `races` exits 1 when it finds some, and `hunt` when it finds nothing. */
    if (!WIFEXITED(status) || (WEXITSTATUS(status) > 1 && transcript->rows == NULL)) {
        return NULL;
    }
    if (call->output == OUTPUT_OBJECT) {
        json_t *object = transcript->output.count == 0 ? NULL
                                                       : json_loadb((const char *)transcript->output.items,
                                                                    transcript->output.count, 0, NULL);
        shrink(object, LARGEST_RESULT);
        return object;
    }
    return json_pack("{so so*}", "rows",
                     transcript->rows != NULL ? json_incref(transcript->rows) : json_array(), "nextCursor",
                     transcript->has_more
                         ? json_sprintf("%lu", call->first_row + json_array_size(transcript->rows))
                         : NULL);
}

json_t *results_of(struct transcript *transcript, const struct tool_call *call, int status) {
    json_t *answer = answer_of(transcript, call, status);
    if (answer == NULL) {
        return transcript->errors.count > 0
                   ? result_with(text_of(&transcript->errors), NULL)
                   : results_of_error("the command ended without an answer; it may have run out of memory, "
                                      "or the answer was over 64 MiB");
    }
    if (transcript->errors.count > 0 && call->output != OUTPUT_OF_PROGRAM) {
        json_object_set_new(answer, "notes", text_of(&transcript->errors));
    }
    struct byte_buffer text = {0};
    json_append(&text, json_incref(answer));
    json_t *result = result_with(text_of(&text), answer);
    free(text.items);
    return result;
}
