#include "host/symbols/spelling.h"

#include <ctype.h>
#include <fnmatch.h>
#include <setjmp.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#define OPERATOR "operator"

struct output {
    char *text;
    size_t length;
    jmp_buf on_overflow;
};

/* A short name can refer to its own parts so often that it would take years to spell out. */
static void append(const char *text, size_t length, void *context) {
    struct output *output = context;
    if (length >= LONGEST_NAME - output->length) {
        longjmp(output->on_overflow, 1);
    }
    memcpy(output->text + output->length, text, length);
    output->length += length;
    output->text[output->length] = '\0';
}

typedef int demangler(const char *name, int options, demangle_callbackref append, void *context);

static bool demangle_with(demangler *demangle, const char *name, char *buffer) {
    struct output output;
    output.text = buffer;
    output.length = 0;
    if (setjmp(output.on_overflow) != 0) {
        return false;
    }
    return demangle(name, DMGL_ANSI, append, &output) != 0 && output.length > 0;
}

/* Rust's older names are also valid in C++, so Rust goes first. */
const char *spelling_demangle(const char *name, char buffer[LONGEST_NAME]) {
    bool is_demangled = name[0] == '_' && (name[1] == 'Z' || name[1] == 'R') &&
                        (demangle_with(rust_demangle_callback, name, buffer) ||
                         demangle_with(cplus_demangle_v3_callback, name, buffer));
    return is_demangled ? buffer : name;
}

const char *spelling_demangle_into(struct pool *pool, const char *name) {
    char buffer[LONGEST_NAME];
    return spelling_demangle(name, buffer) == name ? name : pool_copy_text(pool, buffer, strlen(buffer));
}

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

/* The length of something like `operator<<` at `at`, whose brackets pair with nothing; or 0. */
static size_t operator_length(const char *name, const char *at) {
    if (*at != 'o' || strncmp(at, OPERATOR, strlen(OPERATOR)) != 0 ||
        (at > name && is_word_character(at[-1]))) {
        return 0;
    }
    return strlen(OPERATOR) + strspn(at + strlen(OPERATOR), "<>=-");
}

/* From an opening bracket to just past its partner. */
static const char *skip_arguments(const char *name, const char *at) {
    for (size_t depth = 0; *at != '\0';) {
        const size_t length = operator_length(name, at);
        depth += *at == '<';
        if (*at == '>' && at[-1] != '-' && --depth == 0) {
            return at + 1;
        }
        at += max_u64(length, 1);
    }
    return at;
}

const char *spelling_simplify(const char *name, char buffer[LONGEST_NAME]) {
    if (strpbrk(name, "<[") == NULL || strlen(name) >= LONGEST_NAME) {
        return name;
    }
    char *end = buffer;
    const char *after_type = *name == '<' ? skip_arguments(name, name) : NULL;
    for (const char *at = name + (after_type != NULL); *at != '\0';) {
        const size_t length = max_u64(operator_length(name, at), 1);
        if (after_type != NULL && at < after_type && (at + 1 == after_type || strncmp(at, " as ", 4) == 0)) {
            at = after_type;
        } else if (*at == '<' || strncmp(at, " <", 2) == 0 || strncmp(at, "::<", 3) == 0) {
            at = skip_arguments(name, strchr(at, '<'));
        } else if (strncmp(at, "[abi:", 5) == 0 && strchr(at, ']') != NULL) {
            at = strchr(at, ']') + 1;
        } else {
            end = mempcpy(end, at, length);
            at += length;
        }
    }
    *end = '\0';
    return buffer;
}

/* Mangling abbreviates operators, and the commonest classes of std. */
static void choose_word(struct pattern *pattern) {
    char buffer[LONGEST_NAME];
    const char *simple = spelling_simplify(pattern->text, buffer);
    const char *word = simple + strlen(simple);
    while (word > simple && is_word_character(word[-1])) {
        word--;
    }
    if (!pattern->is_glob && strstr(simple, OPERATOR) == NULL && strncmp(word, "basic_", 6) != 0 &&
        strcmp(word, "allocator") != 0) {
        memcpy(pattern->word, word, strnlen(word, sizeof pattern->word - 1));
    }
}

struct pattern pattern_make(const char *text) {
    const bool is_anchored = strncmp(text, "::", 2) == 0;
    const char *symbol = strstr(text, OPERATOR);
    const char *wildcard = strpbrk(text, "*?[");
    const char *bracket = strchr(text, '<');
    struct pattern pattern = {.text = is_anchored ? text + 2 : text,
                              .is_glob = wildcard != NULL &&
                                         (symbol == NULL || wildcard != symbol + strlen(OPERATOR)),
                              .is_anchored = is_anchored,
                              .has_arguments = bracket != NULL || strstr(text, "[abi:") != NULL};
    choose_word(&pattern);
    return pattern;
}

bool pattern_may_match(const struct pattern *pattern, const char *name) {
    return name != NULL && strstr(name, pattern->word) != NULL;
}

static bool matches_whole(const struct pattern *pattern, const char *name) {
    return strcmp(pattern->text, name) == 0 || (pattern->is_glob && fnmatch(pattern->text, name, 0) == 0);
}

static bool matches_inner_part(const struct pattern *pattern, const char *name) {
    if (matches_whole(pattern, name)) {
        return true;
    }
    for (const char *at = name; !pattern->is_anchored && *at != '\0';) {
        if (at[0] == ':' && at[1] == ':' && matches_whole(pattern, at + 2)) {
            return true;
        }
        at = *at == '<' ? skip_arguments(name, at) : at + max_u64(operator_length(name, at), 1);
    }
    return false;
}

bool pattern_matches(const struct pattern *pattern, const char *qualified_name) {
    char buffer[LONGEST_NAME];
    return qualified_name != NULL &&
           (matches_inner_part(pattern, spelling_simplify(qualified_name, buffer)) ||
            (pattern->has_arguments && matches_inner_part(pattern, qualified_name)));
}

bool pattern_matches_linker_name(const struct pattern *pattern, const char *name) {
    if (!pattern_may_match(pattern, name)) {
        return false;
    }
    char buffer[LONGEST_NAME];
    if (spelling_demangle(name, buffer) != name) {
        /* A glob would find its letters among the types of the parameters. */
        const bool is_mangled_too = strncmp(pattern->text, name, 2) == 0;
        /* A thunk is named after the function that it goes on to. */
        const bool is_special = strncmp(name, "_ZT", 3) == 0 || strncmp(name, "_ZG", 3) == 0;
        return (is_mangled_too && matches_whole(pattern, name)) ||
               (!is_special && pattern_matches(pattern, buffer));
    }
    const size_t length = min_u64(strcspn(name, "."), LONGEST_NAME - 1);
    *(char *)mempcpy(buffer, name, length) = '\0';
    return matches_whole(pattern, name) || matches_whole(pattern, buffer);
}
