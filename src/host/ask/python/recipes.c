/* An expression reads memory only by way of its *paths*, such as a.b[0][key], so the rest is passed over. */
#include "host/ask/python/recipes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Nine digits fit in one of CPython's. */
#define LONGEST_INDEX 9

bool recipe_name(const char *text, size_t length, struct python_name *name) {
    *name = (struct python_name){.length = UINT8_MAX};
    for (size_t index = 0; index < length; index++) {
        if (index == sizeof name->text || !isascii(text[index])) {
            return false;
        }
        name->text[index] = text[index];
    }
    name->length = (uint8_t)length;
    return true;
}

static void add(struct recipe *recipe, enum python_step_kind kind, int64_t number) {
    VECTOR_PUSH(&recipe->steps, (struct python_step){.kind = kind, .number = number});
}

static void add_named(struct recipe *recipe, enum python_step_kind kind, const char *text, size_t length) {
    struct python_name name;
    add(recipe, recipe_name(text, length, &name) ? kind : STEP_STOP, 0);
    recipe->steps.items[recipe->steps.count - 1].name = name;
}

static void add_slot(struct recipe *recipe, const struct python_slot *slot) {
    add(recipe, slot->may_be_cell ? STEP_CELL : STEP_SLOT, slot->index);
}

void recipe_add_caller(struct recipe *recipe) {
    add(recipe, STEP_CALLER, 0);
}

void recipe_add_variable(struct recipe *recipe, const struct python_slot *slot) {
    add_slot(recipe, slot);
    add(recipe, STEP_VALUE, 0);
}

void recipe_add_result(struct recipe *recipe, uint64_t constant) {
    add(recipe, constant != 0 ? STEP_CONSTANT : STEP_SLOT,
        (int64_t)(constant != 0 ? constant : recipe->slots->count));
    add(recipe, STEP_VALUE, 0);
}

static const char *past_spaces(const char *text) {
    return text + strspn(text, " \t");
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || !isascii(text[length])) {
        length++;
    }
    return length;
}

static bool is_word(const char *text, const char *word) {
    return word_length(text) == strlen(word) && strncmp(text, word, strlen(word)) == 0;
}

static bool is_length(const char *text) {
    return is_word(text, "len") && *past_spaces(text + strlen("len")) == '(';
}

static bool begins_path(const char *text) {
    static const char *const keywords[] = {"and", "or", "not", "is", "in", "True", "False", "None"};
    bool begins = word_length(text) > 0 && !isdigit((unsigned char)*text) && !is_length(text);
    for (size_t index = 0; index < COUNT_OF(keywords); index++) {
        begins &= !is_word(text, keywords[index]);
    }
    return begins;
}

/* The expression's syntax has been checked. */
static const char *past_token(const char *text) {
    const char *end = text + 1;
    if (*text == '"' || *text == '\'') {
        for (; *end != *text; end++) {
            end += *end == '\\';
        }
        end++;
    } else if (isdigit((unsigned char)*text)) {
        char *number_end;
        (void)strtod(text, &number_end);
        end = number_end;
    } else if (word_length(text) > 0) {
        end = text + word_length(text);
    }
    return past_spaces(end);
}

static void add_name(struct recipe *recipe, const char *text) {
    char *name = heap_format("%.*s", (int)word_length(text), text);
    const struct python_slot *slot = python_slots_find(recipe->slots, name);
    if (slot == NULL) {
        add_named(recipe, recipe->slots->is_function ? STEP_GLOBAL : STEP_NAMESPACE, name, strlen(name));
    } else if (recipe->slots->is_function) {
        add_slot(recipe, slot);
    } else {
        add(recipe, STEP_STOP, 0);
    }
    free(name);
}

static const char *add_path(struct recipe *recipe, const char *text, unsigned depth);

/* NOLINTBEGIN(misc-no-recursion): no deeper than PYTHON_RECIPE_DEPTH */

/* Returns what follows the brackets; or NULL, having added nothing, unless they hold a plain literal or a
 * path. */
static const char *add_subscript(struct recipe *recipe, const char *key, unsigned depth) {
    const size_t count = recipe->steps.count;
    const char *digits = key + (*key == '-');
    const size_t length = strspn(digits, "0123456789");
    const char *end = "";
    if (length > 0 && length <= LONGEST_INDEX) {
        add(recipe, STEP_NUMBERED_ITEM, strtol(key, NULL, 10));
        end = past_spaces(digits + length);
    } else if ((*key == '"' || *key == '\'') && strchr(key, '\\') == NULL) {
        add_named(recipe, STEP_NAMED_ITEM, key + 1, (size_t)(strchr(key + 1, *key) - key - 1));
        end = past_token(key);
    } else if (begins_path(key) && depth + 1 < PYTHON_RECIPE_DEPTH) {
        end = add_path(recipe, key, depth + 1);
        add(recipe, STEP_ITEM, 0);
    }
    recipe->steps.count = *end == ']' ? recipe->steps.count : count;
    return *end == ']' ? past_token(end) : NULL;
}

/* Returns what follows it. */
static const char *add_path(struct recipe *recipe, const char *text, unsigned depth) {
    add_name(recipe, text);
    for (text = past_token(text); *text == '.' || *text == '[';) {
        const char *next = past_token(text);
        if (*text == '.') {
            add_named(recipe, STEP_ATTRIBUTE, next, word_length(next));
            text = past_spaces(next + word_length(next));
        } else if ((next = add_subscript(recipe, next, depth)) != NULL) {
            text = next;
        } else {
            break;
        }
    }
    return text;
}

/* NOLINTEND(misc-no-recursion) */

void recipe_add_expression(struct recipe *recipe, const char *text) {
    bool is_after_length = false;
    bool is_after_in = false;
    for (text = past_spaces(text); *text != 0;) {
        if (!begins_path(text)) {
            if (*text == '.' || *text == '[') {
                add(recipe, STEP_STOP, 0); /* within what is no path */
            }
            is_after_in |= is_word(text, "in");
            is_after_length = is_length(text);
            text = past_token(is_after_length ? past_token(text) : text);
            continue;
        }
        text = add_path(recipe, text, 0);
        add(recipe,
            is_after_length && *text == ')' ? STEP_LENGTH
            : is_after_in || *text == '['   ? STEP_EVERY_ITEM
                                            : STEP_VALUE,
            0);
        text = *text == '[' ? past_token(text) : text;
        is_after_length = false;
    }
}

void recipe_find_attributes(const char *text, struct named_objects *names) {
    for (text = strchr(text, '.'); text != NULL; text = strchr(text, '.')) {
        text = past_spaces(text + 1);
        named_objects_add(names, heap_format("%.*s", (int)word_length(text), text),
                          (struct language_object){0});
    }
}
