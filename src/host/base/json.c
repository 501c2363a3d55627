#include "host/base/json.h"

#include <sysexits.h>

#include "host/base/heap.h"
#include "host/base/text.h"

#define REPLACEMENT_CHARACTER "\uFFFD"

json_t *json_text(const char *text) {
    struct byte_buffer valid = {0};
    for (const char *end = text + strlen(text); text < end;) {
        size_t length = text_character_bytes(text, (size_t)(end - text));
        if (length == 0) {
            byte_buffer_append(&valid, REPLACEMENT_CHARACTER, strlen(REPLACEMENT_CHARACTER));
        }
        byte_buffer_append(&valid, text, length);
        text += max_u64(length, 1);
    }
    json_t *value = json_stringn_nocheck(valid.count > 0 ? (const char *)valid.items : "", valid.count);
    free(valid.items);
    return value;
}

void json_print(json_t *value, enum json_layout layout, FILE *stream) {
    char *text = json_dumps(value, (size_t)layout | JSON_ENCODE_ANY);
    if (text == NULL) {
        report("out of memory");
        exit(EX_OSERR);
    }
    /* Jansson escapes only the controls that JSON forbids, which leaves DEL and the C1 set. */
    for (const char *at = text; *at != '\0'; at++) {
        if (*at != '\n' && text_is_control(at)) {
            fprintf(stream, "\\u%04X", *at == '\x7f' ? (uint8_t)*at : (uint8_t)(*++at));
        } else {
            putc_unlocked(*at, stream);
        }
    }
    free(text);
    json_decref(value);
}

void json_append(struct byte_buffer *buffer, json_t *value) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    json_print(value, JSON_ONE_LINE, stream);
    fclose(stream);
    byte_buffer_append(buffer, text, size);
    free(text);
}

void json_append_string(struct byte_buffer *buffer, const void *bytes, size_t size) {
    uint8_t *end = VECTOR_RESERVE(buffer, buffer->count + 2 * size + 2) + buffer->count;
    *end++ = '"';
    for (const uint8_t *at = bytes; at < (const uint8_t *)bytes + size; *end++ = *at++) {
        if (*at < ' ' || *at > '~') {
            char *text = heap_format("%.*s", (int)size, (const char *)bytes);
            json_append(buffer, json_text(text));
            free(text);
            return;
        }
        if (*at == '"' || *at == '\\') {
            *end++ = '\\';
        }
    }
    *end++ = '"';
    buffer->count = (size_t)(end - buffer->items);
}

void json_print_document(json_t *value) {
    json_print(value, JSON_INDENTED, stdout);
    putchar('\n');
}

void json_list_add(struct json_list *list, json_t *item) {
    fputs(list->count++ == 0 ? "[\n" : ",\n", stdout);
    json_print(item, JSON_ONE_LINE, stdout);
}

void json_list_finish(const struct json_list *list) {
    puts(list->count == 0 ? "[]" : "\n]");
}
