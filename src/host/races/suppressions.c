#include "host/races/suppressions.h"

#include "host/base/report.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_FILE MIB
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NOT_OF_RACES (-1)

static const struct {
    const char *name;
    int kind;
} types[] = {
    {"race", SUPPRESS_ANYWHERE}, {"race_top", SUPPRESS_AT_TOP}, {"called_from_lib", SUPPRESS_LIBRARY},
    {"thread", NOT_OF_RACES},    {"mutex", NOT_OF_RACES},       {"signal", NOT_OF_RACES},
    {"deadlock", NOT_OF_RACES},
};

static char *trim(char *text) {
    text += strspn(text, " \t");
    for (size_t length = strlen(text); length > 0 && isspace((unsigned char)text[length - 1]);) {
        text[--length] = '\0';
    }
    return text;
}

/* A pattern matches any part of a name, unless `^` or `$` holds it to an end. Only `*` is special within it.
 */
static char *glob_of(const char *pattern, size_t length) {
    struct byte_buffer glob = {0};
    const bool has_start = *pattern == '^';
    const bool has_end = length > has_start && pattern[length - 1] == '$';
    byte_buffer_append_text(&glob, has_start ? "" : "*");
    for (size_t index = has_start; index + has_end < length; index++) {
        byte_buffer_format(&glob, "%s%c", strchr("?[\\", pattern[index]) != NULL ? "\\" : "", pattern[index]);
    }
    byte_buffer_format(&glob, "%s", has_end ? "" : "*");
    VECTOR_PUSH(&glob, 0);
    return (char *)glob.items;
}

static bool add_line(struct suppressions *suppressions, char *line) {
    char *colon = strchr(line, ':');
    if (colon == NULL) {
        return false;
    }
    *colon = '\0';
    const char *type = trim(line);
    const char *pattern = trim(colon + 1);
    const size_t name_length = strcspn(pattern, "(");
    for (size_t index = 0; index < COUNT_OF(types) && *pattern != '\0'; index++) {
        if (strcmp(types[index].name, type) == 0) {
            if (types[index].kind != NOT_OF_RACES) {
                VECTOR_PUSH(
                    &suppressions->lines,
                    (struct suppression){(unsigned)types[index].kind, glob_of(pattern, strlen(pattern)),
                                         glob_of(pattern, name_length > 1 ? name_length : strlen(pattern))});
            }
            return true;
        }
    }
    return false;
}

/* Returns the number of the first bad line, or 0. */
static size_t parse(struct suppressions *suppressions, const char *text) {
    text += strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0 ? strlen(BYTE_ORDER_MARK) : 0;
    for (size_t number = 1; *text != '\0'; number++) {
        const size_t length = strcspn(text, "\r\n");
        char *copy = heap_format("%.*s", (int)length, text);
        char *line = trim(copy);
        const bool is_valid = *line == '\0' || *line == '#' || add_line(suppressions, line);
        free(copy);
        if (!is_valid) {
            return number;
        }
        text += length + (strncmp(text + length, "\r\n", 2) == 0 ? 2 : text[length] != '\0');
    }
    return 0;
}

static bool check(const char *path, const char *text, size_t size) {
    struct suppressions suppressions = {0};
    if (size > LARGEST_FILE) {
        return failure("%s is larger than the limit of %lu MiB for suppressions; check its name", path,
                       LARGEST_FILE / MIB);
    }
    if (strlen(text) != size) {
        return failure("%s is not plain text; save the suppressions as UTF-8", path);
    }
    const size_t bad_line = parse(&suppressions, text);
    suppressions_free(&suppressions);
    return bad_line == 0 || failure("%s:%zu: this is no suppression; write race:PATTERN, race_top:PATTERN or "
                                    "called_from_lib:PATTERN",
                                    path, bad_line);
}

char *suppressions_read(const char *path) {
    FILE *file = fopen(path, "re");
    char *text = heap_allocate(LARGEST_FILE + 2);
    const size_t size = file == NULL ? 0 : fread(text, 1, LARGEST_FILE + 1, file);
    const bool is_valid = file == NULL || ferror(file)
                              ? failure("cannot read the suppressions in %s: %s", path, strerror(errno))
                              : check(path, text, size);
    if (file != NULL) {
        fclose(file);
    }
    if (!is_valid) {
        free(text);
        return NULL;
    }
    return text;
}

struct suppressions suppressions_parse(const char *text) {
    struct suppressions suppressions = {0};
    parse(&suppressions, text != NULL ? text : "");
    return suppressions;
}

void suppressions_free(struct suppressions *suppressions) {
    VECTOR_EACH(line, &suppressions->lines) {
        free(line->glob);
        free(line->function_glob);
    }
    free(suppressions->lines.items);
}

static bool matches(const char *glob, const char *text) {
    return text != NULL && fnmatch(glob, text, 0) == 0;
}

static const char *module_of(const struct frame *frame) {
    return frame->code.module == NULL ? NULL : module_path(frame->code.module);
}

static bool matches_frame(const struct suppression *line, const struct frame *frame) {
    return matches(line->function_glob, frame->place->function) || matches(line->glob, frame->place->file) ||
           matches(line->glob, module_of(frame));
}

/* A library's access is its own, or is made for it by the C library. */
static bool matches_library(const struct suppression *line, const struct frames *stack) {
    VECTOR_EACH(frame, stack) {
        if (!matches("*/libc.so*", module_of(frame))) {
            return matches(line->glob, module_of(frame));
        }
    }
    return false;
}

bool suppressions_match_stack(const struct suppressions *suppressions, const struct frames *stack,
                              bool is_access) {
    VECTOR_EACH(line, &suppressions->lines) {
        const size_t depth = line->kind == SUPPRESS_ANYWHERE
                                 ? stack->count
                                 : line->kind == SUPPRESS_AT_TOP && is_access && stack->count > 0;
        for (size_t index = 0; index < depth; index++) {
            if (matches_frame(line, &stack->items[index])) {
                return true;
            }
        }
        if (line->kind == SUPPRESS_LIBRARY && is_access && matches_library(line, stack)) {
            return true;
        }
    }
    return false;
}

bool suppressions_match_global(const struct suppressions *suppressions, const char *name) {
    VECTOR_EACH(line, &suppressions->lines) {
        if (line->kind != SUPPRESS_LIBRARY && matches(line->glob, name)) {
            return true;
        }
    }
    return false;
}
