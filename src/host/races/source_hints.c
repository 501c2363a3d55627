#include "host/races/source_hints.h"

#include "core/base/sys.h"
#include "host/base/path.h"
#include "host/base/whole_file.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define LARGEST_SOURCE (64 * MIB)
#define DEEPEST_INCLUSION 8
#define LONGEST_WORD 128
#define MOST_LINES_AROUND 4
#define LONGEST_STATEMENT 4096
#define BOTH_ORDERS (HINT_ACQUIRES | HINT_RELEASES)

struct source_file {
    const char *path;
    char *text;      /* with comments and literals blanked; NULL if it cannot be read */
    uint32_t *lines; /* where each begins, and then the end */
    uint32_t line_count;
    bool has_fence;
};

struct macro {
    const char *name;
    unsigned hints;
};

struct word_meaning {
    const char *glob;
    unsigned hints;
};

static const struct word_meaning orders[] = {
    {"relaxed", HINT_RELAXED},  {"acquire", HINT_ACQUIRES}, {"consume", HINT_ACQUIRES},
    {"release", HINT_RELEASES}, {"acq_rel", BOTH_ORDERS},   {"acqrel", BOTH_ORDERS},
    {"seq_cst", BOTH_ORDERS},   {"seqcst", BOTH_ORDERS},
};

/* Of what is called. Those without hints take a `lock`, or are methods, which show as frames. */
static const struct word_meaning operations[] = {
    {"*atomic*load*", HINT_LOADS},
    {"*atomic*get*", HINT_LOADS},
    {"*atomic*read*", HINT_LOADS},
    {"*load_acquire", HINT_LOADS},
    {"rcu_dereference*", HINT_LOADS},
    {"read_once", HINT_LOADS},
    {"*_load_shared", HINT_LOADS},
    {"ck_pr_load*", HINT_LOADS},
    {"*test_and_set*", 0},
    {"*atomic*store*", HINT_STORES},
    {"*atomic*set*", HINT_STORES},
    {"*atomic*clear*", HINT_STORES},
    {"*store_release", HINT_STORES},
    {"rcu_assign_pointer", HINT_STORES},
    {"write_once", HINT_STORES},
    {"*_store_shared", HINT_STORES},
    {"ck_pr_store*", HINT_STORES},
    {"__sync_lock_release", HINT_STORES},
    {"*atomic*", 0},
    {"__sync_*", 0},
    {"*fetch_*", 0},
    {"*exchange*", 0},
    {"load", 0},
    {"store", 0},
    {"swap", 0},
    {"clear", 0},
    {"test", 0},
    {"wait", 0},
};

static const struct word_meaning harmless_calls[] = {
    {"if", 0},     {"while", 0},  {"for", 0},     {"switch", 0},
    {"return", 0}, {"sizeof", 0}, {"*printf", 0}, {"assert", 0},
};

static const struct word_meaning *match(const char *word, const struct word_meaning *meanings, size_t count) {
    for (size_t index = 0; index < count; index++) {
        if (fnmatch(meanings[index].glob, word, FNM_CASEFOLD) == 0) {
            return &meanings[index];
        }
    }
    return NULL;
}

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

static const struct word_meaning *order_named(const char *word) {
    static const char *const prefixes[] = {"memory_order_", "__ATOMIC_"};
    for (size_t index = 0; index < COUNT_OF(prefixes); index++) {
        if (strncmp(word, prefixes[index], strlen(prefixes[index])) == 0) {
            return match(word + strlen(prefixes[index]), orders, COUNT_OF(orders));
        }
    }
    return match(word, orders, COUNT_OF(orders));
}

static unsigned read_words(const struct source_hints *hints, const char *at, const char *end) {
    unsigned found = 0;
    int unordered = 0;
    while (at < end) {
        char word[LONGEST_WORD];
        size_t length = 0;
        for (; at < end && is_word_character(*at); at++) {
            word[length] = *at;
            length += length + 1 < sizeof word;
        }
        word[length] = '\0';
        if (length == 0) {
            at++;
            continue;
        }
        const bool is_called = at[strspn(at, " \t")] == '(';
        const struct macro *macro = table_find_name(&hints->macros, word);
        const struct word_meaning *meaning =
            is_called ? match(word, operations, COUNT_OF(operations)) : order_named(word);
        if (macro != NULL) {
            found |= macro->hints;
        } else if (meaning != NULL) {
            found |= meaning->hints;
            unordered += !is_called ? -1 : strcasestr(word, "compare_exchange") != NULL ? 2 : 1;
        } else if (is_called && match(word, harmless_calls, COUNT_OF(harmless_calls)) == NULL) {
            found |= HINT_CALLS;
        }
    }
    return found | (unordered > 0 ? BOTH_ORDERS : 0);
}

/* Returns what follows the comment or literal that begins there, or NULL if none does. */
static char *skip_prose(char *at) {
    if (at[0] == '/' && at[1] == '/') {
        return strchrnul(at, '\n');
    }
    if (at[0] == '/' && at[1] == '*') {
        char *end = strstr(at + 2, "*/");
        return end != NULL ? end + 2 : at + strlen(at);
    }
    if (at[0] == '\'' && at[1] == '"' && at[2] == '\'') {
        return at + 3;
    }
    if (at[0] != '"') {
        return NULL;
    }
    for (at++; *at != '"' && *at != '\n' && *at != '\0';) {
        at += at[0] == '\\' && at[1] != '\0' ? 2 : 1;
    }
    return at + (*at == '"');
}

static void blank_prose(char *text) {
    while (*(text += strcspn(text, "/'\"")) != '\0') {
        const char *end = skip_prose(text);
        text += end == NULL;
        for (; end != NULL && text < end; text++) {
            *text = *text == '\n' ? '\n' : ' ';
        }
    }
}

/* What follows `#name` and any blanks at the start of a line, or NULL. */
static const char *after_directive(const char *line, const char *name) {
    line += strspn(line, " \t");
    if (*line != '#') {
        return NULL;
    }
    line += 1 + strspn(line + 1, " \t");
    return strncmp(line, name, strlen(name)) == 0 ? line + strlen(name) + strspn(line + strlen(name), " \t")
                                                  : NULL;
}

/* A macro that is defined twice, for different compilers, may be either. */
static void read_macro(struct source_hints *hints, const char *name) {
    const char *body = name;
    while (is_word_character(*body)) {
        body++;
    }
    const char *end = strchrnul(body, '\n');
    while (*end != '\0' && (end[-1] == '\\' || (end[-1] == '\r' && end[-2] == '\\'))) {
        end = strchrnul(end + 1, '\n');
    }
    const char *kept = pool_copy_text(&hints->pool, name, (size_t)(body - name));
    const unsigned found = read_words(hints, body, end);
    struct macro *macro = table_find_name(&hints->macros, kept);
    if (macro == NULL) {
        macro = pool_allocate(&hints->pool, sizeof *macro);
        macro->name = kept;
        table_put_named(&hints->macros, macro);
    }
    macro->hints |= found;
}

static void index_lines(struct source_hints *hints, struct source_file *file) {
    for (const char *at = file->text; *at != '\0'; at = strchrnul(at, '\n'), at += *at != '\0') {
        file->line_count++;
    }
    file->lines = pool_allocate(&hints->pool, (file->line_count + 1UL) * sizeof *file->lines);
    for (uint32_t line = 0; line < file->line_count; line++) {
        const char *end = strchrnul(file->text + file->lines[line], '\n');
        file->lines[line + 1] = (uint32_t)(end + (*end != '\0') - file->text);
    }
}

static const struct source_file *file_at(struct source_hints *hints, const char *path, unsigned depth);

/* NOLINTNEXTLINE(misc-no-recursion): to DEEPEST_INCLUSION */
static void read_inclusion(struct source_hints *hints, struct source_file *file, const char *name,
                           unsigned depth) {
    static const char *const usual_places[] = {".", "include", "../include", ".."};
    char *directory = path_parent(file->path);
    const struct source_file *included = NULL;
    for (size_t index = 0; index < COUNT_OF(usual_places) && (included == NULL || included->text == NULL);
         index++) {
        char *path =
            heap_format("%s/%s/%.*s", directory, usual_places[index], (int)strcspn(name, "\"\n"), name);
        char *tidy = path_tidy(path);
        included = file_at(hints, tidy, depth + 1);
        file->has_fence |= included->has_fence;
        free(tidy);
        free(path);
    }
    free(directory);
}

/* NOLINTNEXTLINE(misc-no-recursion): to DEEPEST_INCLUSION */
static const struct source_file *file_at(struct source_hints *hints, const char *path, unsigned depth) {
    static const char *const fences[] = {"fence", "__sync_synchronize", "__asm", "asm volatile", "asm(",
                                         "asm (", "omp flush",          "mb()",  "barrier()"};
    struct source_file *file = table_find_name(&hints->files, path);
    struct file_view view;
    if (file != NULL) {
        return file;
    }
    file = pool_allocate(&hints->pool, sizeof *file);
    file->path = pool_copy_text(&hints->pool, path, strlen(path));
    table_put_named(&hints->files, file);
    struct stat status;
    if (stat(path, &status) != 0 || sys_nanoseconds(status.st_mtim) > hints->recorded_at ||
        !file_view_open(AT_FDCWD, path, &view)) {
        return file;
    }
    if (view.size > 0 && view.size <= LARGEST_SOURCE) {
        file->text = pool_copy_text(&hints->pool, (const char *)view.bytes, view.size);
        index_lines(hints, file);
    }
    file_view_close(&view);
    for (uint32_t line = 0; line < file->line_count && depth < DEEPEST_INCLUSION; line++) {
        const char *name = after_directive(file->text + file->lines[line], "include");
        if (name != NULL && *name == '"') {
            read_inclusion(hints, file, name + 1, depth);
        }
    }
    if (file->text == NULL) {
        return file;
    }
    blank_prose(file->text);
    for (uint32_t line = 0; line < file->line_count; line++) {
        const char *name = after_directive(file->text + file->lines[line], "define");
        if (name != NULL) {
            read_macro(hints, name);
        }
    }
    for (size_t index = 0; index < COUNT_OF(fences); index++) {
        file->has_fence |= strstr(file->text, fences[index]) != NULL;
    }
    return file;
}

/* Whether a statement that is on this line, counted from 0, goes on into the next. */
static bool goes_on(const struct source_file *file, uint32_t line) {
    const char *start = file->text + file->lines[line];
    const char *end = file->text + file->lines[line + 1];
    while (end > start && isspace((unsigned char)end[-1])) {
        end--;
    }
    return end > start && after_directive(start, "") == NULL && strchr(";{}):", end[-1]) == NULL;
}

/* Compilers put the operation on the line of the pragma, or on that of its statement. */
static unsigned read_pragma(const struct source_hints *hints, const struct source_file *file, uint32_t line) {
    const char *pragma = after_directive(file->text + file->lines[line], "pragma");
    const char *end = file->text + file->lines[line + 1];
    const size_t length = pragma == NULL ? 0 : (size_t)(end - pragma);
    if (pragma == NULL || strncmp(pragma, "omp", 3) != 0 || memmem(pragma, length, " atomic", 7) == NULL) {
        return 0;
    }
    return read_words(hints, pragma, end) | HINT_RELAXED |
           (memmem(pragma, length, " write", 6) != NULL ? HINT_STORES : HINT_LOADS);
}

unsigned source_hints_at(struct source_hints *hints, const char *path, uint32_t line) {
    const struct source_file *file = path == NULL || *path != '/' ? NULL : file_at(hints, path, 0);
    if (file == NULL || line == 0 || line > file->line_count) {
        return 0;
    }
    uint32_t first = --line;
    uint32_t last = line;
    while (first > 0 && line - first < MOST_LINES_AROUND && goes_on(file, first - 1)) {
        first--;
    }
    while (last + 1 < file->line_count && last - line < MOST_LINES_AROUND && goes_on(file, last)) {
        last++;
    }
    const unsigned found =
        file->lines[last + 1] - file->lines[first] > LONGEST_STATEMENT
            ? HINT_CALLS
            : read_words(hints, file->text + file->lines[first], file->text + file->lines[last + 1]);
    return found | read_pragma(hints, file, line) | (first > 0 ? read_pragma(hints, file, first - 1) : 0) |
           HINT_HAS_SOURCE | (file->has_fence ? HINT_FILE_HAS_FENCE : 0);
}

void source_hints_free(struct source_hints *hints) {
    table_free(&hints->files);
    table_free(&hints->macros);
    pool_free(&hints->pool);
}
