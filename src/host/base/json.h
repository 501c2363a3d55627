/* What Jansson lacks for printing things that came from a trace. Build values with json_pack, and give it
 * strings of unknown origin as "o" and json_text. */
#pragma once
#include "host/base/heap.h"

#include <jansson.h>
#include <stdio.h>

/* A string value. Bytes that are not UTF-8 become U+FFFD. */
json_t *json_text(const char *text);

enum json_layout { JSON_ONE_LINE = JSON_COMPACT, JSON_INDENTED = JSON_INDENT(2) };

/* Prints a value, with no newline after it and no raw control in its strings, and releases it. */
void json_print(json_t *value, enum json_layout layout, FILE *stream);

/* The same on one line, to a buffer. */
void json_append(struct byte_buffer *buffer, json_t *value);

/* A string, as json_text and json_append would leave it. It is for rows by the million, and seldom needs
 * Jansson. */
void json_append_string(struct byte_buffer *buffer, const void *bytes, size_t size);

/* Prints an indented value and a newline on stdout, and releases the value. */
void json_print_document(json_t *value);

/* An array that goes to stdout as it is made, an item to a line. All zeros is one that has not begun. */
struct json_list {
    size_t count;
};

/* Releases the item. */
void json_list_add(struct json_list *list, json_t *item);
void json_list_finish(const struct json_list *list);
